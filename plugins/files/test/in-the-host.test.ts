import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { fileHost } from "./support.js";

test("an allow list without the bundled plugin is named when it stops an upload", async () => {
  const { post } = await fileHost({ plugins: { allow: ["other"] } });
  const { error } = await (await post(Buffer.from("text"))).json();
  expect(error.message).toMatch(/"builtin\.files".*plugins\.allow/);
});

test("FP-48 a local storage cannot publish the host's own files, or its config", async () => {
  const configDir = tempDir({ "holdfast.config.json5": "{}" });
  const configFile = join(configDir, "holdfast.config.json5");
  const { host, dataDir } = await fileHost({}, { config: undefined, configFile });
  const create = (directory) =>
    host.instances.create({ type: "builtin.local-storage", config: { directory } });
  mkdirSync(join(dataDir, "state"), { recursive: true });
  symlinkSync(join(dataDir, "state"), join(dataDir, "link"));

  const inside = ["files", "files/a/b", "media", "workspace/plugins", "file-temp", "running"];
  for (const directory of [...inside, "link/not-yet", configDir]) {
    await expect(create(directory)).rejects.toThrow(/private to the host/);
  }
  for (const directory of ["files-2", join(configDir, "photos")]) {
    expect(await create(directory)).toMatchObject({ status: "ready" });
  }
});
