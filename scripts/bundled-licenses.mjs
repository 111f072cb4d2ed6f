// Writes the licences of the packages that the build copied into ./dist.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readPackage } from "./workspace.mjs";

// esbuild starts each module that it copies with a comment that gives its path.
const MODULE_COMMENT = /^\s*\/\/ (\S*node_modules\/(?:@[^/\s]+\/)?[^/\s]+)\//gm;

const bundles = readdirSync("dist", { recursive: true }).filter((file) => file.endsWith(".js"));
const folders = bundles.flatMap((file) => {
  const code = readFileSync(join("dist", file), "utf8");
  return [...code.matchAll(MODULE_COMMENT)].map(([, folder]) => folder);
});

const notices = [...new Set(folders)].map((folder) => {
  const { name, version, license } = readPackage(folder);
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  const text = file ? readFileSync(join(folder, file), "utf8").trim() : `Licence: ${license}`;
  return `== ${name} ${version}\n\n${text}\n`;
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join("\n"));
