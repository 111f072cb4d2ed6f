import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/** The TypeScript examples of a package's README, in order. */
export function codeBlocks(packageDir) {
  const readme = readFileSync(join(packageDir, "README.md"), "utf8");
  return [...readme.matchAll(/^```ts\n(.*?)^```$/gms)].map(([, code]) => code);
}

/** Node 20 runs neither types nor `using`. Imports are left as they are. */
export async function compileExample(contents, outfile) {
  await build({ stdin: { contents, loader: "ts" }, target: "node20", format: "esm", outfile });
}
