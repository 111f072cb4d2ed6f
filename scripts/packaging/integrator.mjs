// What an integrator does: install the host as a library, and run it from a program.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { codeBlocks, compileExample } from "./examples.mjs";
import { emptyProject, installPacked, run } from "./projects.mjs";

/** With only the core beside it, an example that is a plugin has no host. Here it gets one. */
export async function checkHostPackage(dir, contracts) {
  await installPacked(emptyProject(dir), "host", "--ignore-scripts");
  for (const { folder, dir: source } of contracts) {
    const whole = codeBlocks(source).filter((code) => /^import .*^export /ms.test(code));
    for (const [index, code] of whole.entries()) {
      await compileExample(code, join(dir, "examples", `${folder}-${index}.js`));
    }
  }
  cpSync(new URL("integrator-program.mjs", import.meta.url), join(dir, "program.mjs"));
  return (await run(dir, process.execPath, "program.mjs")).trim();
}

/** A package of ours that is missing is an error, and no reason to ask a registry. */
export async function checkNoRegistry(dir) {
  await installPacked(emptyProject(dir), "registry-core");
  await assert.rejects(run(dir, "npm", "install", "@holdfast/tts"), /ERR_INVALID_URL/);
}
