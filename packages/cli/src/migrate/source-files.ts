import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";

const SOURCE = /(?<!\.d|\.min)\.[cm]?[jt]sx?$/i;
const BUILD_OUTPUT = /^(?:dist|build|out|coverage)$/i;

/** The source files at a path, and the folders of build output that were passed over. */
export async function sourceFiles(path: string): Promise<{ files: string[]; skipped: string[] }> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats) {
    const remedy = "Give a plugin's folder, or one of its files.";
    throw new HoldfastError("INVALID_REQUEST", `There is nothing at ${path}.`, { remedy });
  }
  if (!stats.isDirectory()) return { files: [path], skipped: [] };

  const files: string[] = [];
  const skipped: string[] = [];
  const dirs = [path];
  for (const dir of dirs) {
    // Further down, as in src/build, such a name is source.
    const isPackage = dir === path || existsSync(join(dir, "package.json"));
    for (const entry of await readdir(dir, { withFileTypes: true })) {
      const { name } = entry;
      if (name.startsWith(".") || name === "node_modules") continue;
      if (entry.isFile() && SOURCE.test(name)) files.push(join(dir, name));
      if (!entry.isDirectory()) continue;
      (isPackage && BUILD_OUTPUT.test(name) ? skipped : dirs).push(join(dir, name));
    }
  }
  return { files: files.sort(), skipped };
}
