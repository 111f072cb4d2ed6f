import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { holdfast } from "../../../../test-support/holdfast.js";

const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
const plugins = ["examples/plugins", "examples/picloom", "plugins"].flatMap((parent) =>
  readdirSync(join(ROOT, parent), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `${parent}/${name}`),
);

test.each(plugins)("%s has no fault", async (plugin) => {
  const args = ["check", join(ROOT, plugin), "--reloads", "3"];

  const { code, stdout } = await holdfast(tempDir(), ...args);

  expect(stdout).toMatch(/: no faults.*shutdown\)\n$/);
  expect(code).toBe(0);
});
