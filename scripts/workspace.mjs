import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

export function readPackage(dir) {
  return JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
}

export function workspacePackages(workspace = root, group = "packages") {
  return readdirSync(join(workspace, group), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name: folder }) => {
      const dir = join(workspace, group, folder);
      return { folder, dir, manifest: readPackage(dir) };
    });
}

/** Maps each entry point's output name, such as `index`, to its source file. */
export function entryPoints(manifest) {
  const sources = Object.values(manifest.exports ?? {}).map((target) => target["holdfast-source"]);
  return Object.fromEntries(sources.map((source) => [source.slice("./src/".length, -3), source]));
}
