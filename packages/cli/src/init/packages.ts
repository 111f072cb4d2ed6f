import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { HoldfastError } from "@holdfast/registry-core";

const WANTED = ["agent-hooks", "cli", "registry-core", "testing"];

/** How a new plugin gets Holdfast's packages, which no registry has. */
export interface PackageSupply {
  dependencies: Record<string, string>;
  /** Files to copy: by their path in the plugin, where they are now. */
  copies: Record<string, string>;
}

type TarballIndex = Record<string, { file: string; needs: string[] }>;

/** `distUrl` is the folder of the built command, whose files all lie side by side. */
export function packageSupply(distUrl: URL = new URL(".", import.meta.url)): PackageSupply {
  const packagesDir = fileURLToPath(new URL("../..", distUrl));
  if (WANTED.every((name) => existsSync(join(packagesDir, name, "package.json")))) {
    const links = WANTED.map((name) => [`@holdfast/${name}`, `file:${join(packagesDir, name)}`]);
    return { dependencies: Object.fromEntries(links), copies: {} };
  }

  const tarballsDir = join(packagesDir, "..", "tarballs");
  if (existsSync(join(tarballsDir, "index.json"))) return vendored(tarballsDir);
  const problem = `Holdfast's packages are neither in ${packagesDir} nor in ${tarballsDir}.`;
  throw new HoldfastError("PACKAGES_MISSING", problem, { remedy: "Install holdfast again." });
}

/** Lists indirect dependencies too, or npm would ask a registry for them. */
function vendored(tarballsDir: string): PackageSupply {
  const index = JSON.parse(readFileSync(join(tarballsDir, "index.json"), "utf8")) as TarballIndex;
  const wanted = WANTED.map((name) => `@holdfast/${name}`);
  const needed = new Set(wanted.flatMap((name) => [name, ...(index[name]?.needs ?? [])]));
  const supply: PackageSupply = { dependencies: {}, copies: {} };
  for (const [name, { file }] of Object.entries(index)) {
    if (!needed.has(name)) continue;
    supply.dependencies[name] = `file:vendor/${file}`;
    supply.copies[`vendor/${file}`] = join(tarballsDir, file);
  }
  return supply;
}
