import { readdirSync, readFileSync } from "node:fs";
import { describeSandboxBackend } from "@holdfast/sandbox/conformance";
import { openSqliteStore } from "@holdfast/store";
import { expect, test } from "vitest";
import { example } from "../test-support/examples.js";
import { tempDir } from "../test-support/files.js";
import { holdfast } from "../test-support/holdfast.js";
import plugin from "./plugins/prefix-sandbox/index.js";

// The machine is this one. Like a real provider's, its commands outlive their transport's group.
const prefix = [
  "env",
  "-i",
  "PATH=/usr/bin:/bin",
  "REACHED_BY=prefix",
  "setsid",
  "--fork",
  "--wait",
];

describeSandboxBackend("prefix-sandbox", async () => ({
  id: "prefix",
  store: await openSqliteStore({ file: ":memory:" }),
  plugin,
  pluginConfig: { prefix },
  settings: { ssh: { workspaceRoot: tempDir() } },
}));

test("prefix-sandbox, in under 50 lines, serves holdfast sandbox exec and recreate", async () => {
  const workspaceRoot = tempDir();
  const config = {
    agents: { defaults: { sandbox: { mode: "all", backend: "prefix", ssh: { workspaceRoot } } } },
    plugins: {
      load: { paths: [example("plugins", "prefix-sandbox")] },
      entries: { "prefix-sandbox": { config: { prefix } } },
    },
  };
  const dir = tempDir({ "holdfast.config.json5": JSON.stringify(config) });

  const ran = await holdfast(dir, "sandbox", "exec", "--", "printenv", "REACHED_BY");
  expect(ran).toMatchObject({ code: 0, stdout: "prefix\n" });
  expect(readdirSync(workspaceRoot)).toHaveLength(1);

  expect(await holdfast(dir, "sandbox", "recreate", "--all")).toMatchObject({ code: 0 });
  expect(readdirSync(workspaceRoot)).toEqual([]);
  const source = readFileSync(example("plugins", "prefix-sandbox", "index.ts"), "utf8");
  expect(source.trimEnd().split("\n").length).toBeLessThan(50);
});
