// The real command, with a config, workspaces, plugins and a running host.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readConfigFile } from "@holdfast/host";
import { expect, test } from "vitest";
import { makeExampleShop } from "../../../../scripts/example-shop.mjs";
import { example } from "../../../../test-support/examples.js";
import { filesWith, tempDir } from "../../../../test-support/files.js";
import { configFile, pluginFiles, serve } from "../../../../test-support/holdfast.js";
import { previewsApi } from "../../../../test-support/previews.js";
import { answer, failure, forksIn, previews, pull, select, shopDir, withYards } from "./command.js";

test("PV-28, PV-34: a running host sees the command's previews and keys at once", async () => {
  const dir = shopDir();
  const { url } = await serve(dir);
  await answer(dir, "workspaces", "create", "Payments");
  expect((await previews(dir, "workspaces", "list")).stdout).toBe("default\npayments\n");
  const ours = ["--workspace", "payments"];
  const key = (await previews(dir, "keys", "create", "--label", "ci", ...ours)).stdout.trim();
  const api = previewsApi(url, key);

  const opened = await previews(dir, "open", "--source", "shop.sqlite", ...pull(), ...ours);
  expect(opened.stderr).not.toContain("No host is running");
  expect((await api("status")).body).toMatchObject({ live: 1, oldestLiveKey: "acme/shop#7" });
  expect(await answer(dir, "status")).toMatchObject({ live: 0 });
  await api("close", { repo: "acme/shop", number: 7 });
  expect(forksIn(dir)).toEqual([]);

  const listed = (await previews(dir, "keys", "list")).stdout;
  expect(listed).not.toContain(key);
  await answer(dir, "keys", "revoke", /^(key_\w+) +payments .* ci$/m.exec(listed)![1]);
  expect((await api("status")).status).toBe(401);
});

test("PV-6, PV-30: a Yard can be promoted and a fork cannot, and both are metered", async () => {
  const dir = shopDir(withYards({ shop: { source: "shop.sqlite" } }));
  await answer(dir, "promote", "shop");
  const { yardId, sourceYardId } = await answer(dir, "open", ...pull());
  expect(sourceYardId).toBe("shop");
  expect(await failure(dir, "promote", yardId)).toMatchObject({ code: "YARD_EPHEMERAL" });
  expect((await previews(dir, "yards")).stdout).toMatch(/shop +source \(primary\)\nyard_\w+ +fork/);
  expect((await previews(dir, "usage")).stdout).toContain("yards.instances: 2 now");
});

test("PV-3: the examples' Yard has something for the default redaction to remove", async () => {
  const config = await readConfigFile(example("holdfast.config.json5"));
  const dir = tempDir(withYards(config.previews.yards));
  mkdirSync(join(dir, "shop"));
  makeExampleShop(join(dir, "shop", "shop.sqlite"));
  expect(filesWith(join(dir, "shop"), "did:example:")).toHaveLength(1);

  const { location } = await answer(dir, "open", "--yard", "shop", ...pull());
  expect(select(location, "SELECT * FROM support_chats")).not.toEqual([]);
  expect(filesWith(join(dir, ".holdfast"), "did:example:")).toEqual([]);
});

test("the line that npm start suggests opens a preview", async () => {
  const start = readFileSync(example("../scripts/start.mjs"), "utf8");
  const args = /npx holdfast previews (.*)/.exec(start)![1].split(" ");
  const dir = tempDir();
  mkdirSync(join(dir, "examples", "shop"), { recursive: true });
  makeExampleShop(join(dir, "examples", "shop", "shop.sqlite"));
  expect(await answer(dir, ...args)).toMatchObject({ created: true });
});

test("a plugin that has a previews command keeps the name", async () => {
  const body = `api.registerCli(
    ({ program }) => void program.command("previews").action(() => console.log("my own")),
    { commands: ["previews"] },
  );`;
  const dir = tempDir({ ...configFile(), ...pluginFiles("old", body) });
  expect(await previews(dir)).toMatchObject({ code: 0, stdout: "my own\n" });
});
