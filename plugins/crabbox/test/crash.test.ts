import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { BIN, eventually, holdfast, startNode } from "../../../test-support/holdfast.js";
import { standInCrabbox } from "./stand-in.js";

test("SB-5 SB-11 a host killed while it leases asks for the same lease again", async () => {
  const crabbox = standInCrabbox();
  const config = {
    agents: { defaults: { sandbox: { ssh: { workspaceRoot: crabbox.workspaceRoot } } } },
    plugins: { entries: { crabbox: { config: { sandbox: { binary: crabbox.binary } } } } },
  };
  const dir = tempDir({ "holdfast.config.json5": JSON.stringify(config) });
  const command = ["sandbox", "exec", "--backend", "crabbox", "--", "echo", "hello"];

  crabbox.setFaults({ warmup: "hang" });
  const crashing = startNode(dir, [BIN, ...command]);
  await eventually(() => expect(Object.keys(crabbox.leases())).toHaveLength(1));
  crashing.child.kill("SIGKILL");
  await crashing.ended;
  const [id] = Object.keys(crabbox.leases());

  crabbox.setFaults({});
  expect(await holdfast(dir, ...command)).toMatchObject({ code: 0, stdout: "hello\n" });
  expect(crabbox.leases()).toEqual({ [id]: "started" });

  expect(await holdfast(dir, "sandbox", "recreate", "--all")).toMatchObject({ code: 0 });
  expect(crabbox.leases()).toEqual({ [id]: "released" });
});
