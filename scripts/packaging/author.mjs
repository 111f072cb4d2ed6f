// What a plugin author does: install the core and one contract, and try its README's example.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../workspace.mjs";
import { codeBlocks, compileExample } from "./examples.mjs";
import { emptyProject, installPacked, run } from "./projects.mjs";

const OPENCLAW_MB = 647;
const LIMIT_MB = OPENCLAW_MB / 50;
// These need a browser or vitest.
const NOT_FOR_PLAIN_NODE = ["./browser", "./conformance"];

export async function checkContract(dir, { folder, dir: source, manifest }) {
  await installPacked(emptyProject(dir), folder);
  const ours = readdirSync(join(dir, "node_modules/@holdfast"));
  assert.deepEqual(new Set(ours), new Set([folder, "registry-core"]));

  // On disk, which is the stricter measure: a small file takes a whole block.
  const megabytes = (parseInt(await run(dir, "du", "-sk", "node_modules")) * 1024) / 1e6;
  assert(megabytes < LIMIT_MB, `It takes ${megabytes} MB, and the limit is ${LIMIT_MB} MB.`);

  const [example] = codeBlocks(source);
  assert(example?.includes(`"${manifest.name}`), "The README's first example does not import it.");
  await compileExample(example, join(dir, "example.js"));
  await run(dir, process.execPath, "example.js");

  const entries = Object.keys(manifest.exports).filter((e) => !NOT_FOR_PLAIN_NODE.includes(e));
  const imports = entries.map(
    (entry, index) => `export * as entry${index} from "${manifest.name}${entry.slice(1)}";\n`,
  );
  writeFileSync(join(dir, "entries.mjs"), imports.join(""));
  await run(dir, process.execPath, "entries.mjs");

  writeFileSync(join(dir, "example.ts"), example);
  writeFileSync(join(dir, "entries.ts"), imports.join(""));
  await checkTypes(dir);
  return `${megabytes.toFixed(1)} MB`;
}

/** Declarations are checked too, so one that imports what is not installed fails. */
function checkTypes(dir) {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    target: "esnext",
    types: ["node"],
    typeRoots: [join(root, "node_modules/@types")],
  };
  const config = { compilerOptions, files: ["example.ts", "entries.ts"] };
  writeFileSync(join(dir, "tsconfig.json"), JSON.stringify(config));
  return run(dir, join(root, "node_modules/.bin/tsc"));
}
