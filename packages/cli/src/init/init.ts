import { constants, copyFile, lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import { print, printJson } from "../output.js";
import type { CommonOptions } from "../settings.js";
import { namesFor } from "./names.js";
import { packageSupply } from "./packages.js";
import { templates } from "./templates.js";

export interface InitOptions extends CommonOptions {
  id?: string;
}

/** A folder's own README and ignore list, as a new repository has them, are no obstacle. */
const KEPT_IF_THERE = ["README.md", ".gitignore"];

export async function init(given: string, options: InitOptions): Promise<void> {
  const dir = resolve(given);
  const names = namesFor(basename(dir), options.id);
  const { dependencies, copies } = packageSupply();
  const texts = templates(names, dependencies);

  const all = [...Object.keys(texts), ...Object.keys(copies)];
  const kept = await existing(dir, all);
  const inTheWay = kept.filter((file) => !KEPT_IF_THERE.includes(file));
  if (inTheWay.length > 0) {
    throw new HoldfastError("FILE_EXISTS", `${dir} already has ${inTheWay.join(", ")}.`, {
      remedy: "Nothing was written. Name a new folder, as in: holdfast init my-plugin",
    });
  }
  const files = all.filter((file) => !kept.includes(file));
  await writeAll(dir, files, (file, path) => {
    const original = copies[file];
    if (original) return copyFile(original, path, constants.COPYFILE_EXCL);
    return writeFile(path, texts[file] ?? "", { flag: "wx" });
  });

  const from = relative("", dir);
  const next = [...(from ? [`cd ${shellWord(from)}`] : []), "npm install", "npm test"];
  if (options.json) return printJson({ ok: true, id: names.id, dir, files, kept, next });
  print(`Made the plugin "${names.id}" in ${dir}. Its code is src/index.ts.`);
  if (kept.length > 0) print(`Left as they were: ${kept.join(", ")}. Keep .holdfast/ out of git.`);
  print(["\nNext:", ...next].join("\n  "));
}

async function existing(dir: string, files: readonly string[]): Promise<string[]> {
  const found = await Promise.all(files.map((file) => lstat(join(dir, file)).catch(() => {})));
  return files.filter((_, index) => found[index]);
}

/** All or none, so that a second try meets no file of the first. */
async function writeAll(
  dir: string,
  files: readonly string[],
  write: (file: string, path: string) => Promise<void>,
): Promise<void> {
  const written: string[] = [];
  try {
    for (const file of files) {
      const path = join(dir, file);
      await mkdir(dirname(path), { recursive: true });
      await write(file, path);
      written.push(path);
    }
  } catch (cause) {
    for (const path of written) await rm(path, { force: true });
    const problem = `The plugin cannot be written to ${dir} (${messageOf(cause)}).`;
    const remedy = "Name a folder that you may write to.";
    throw new HoldfastError("WRITE_FAILED", problem, { remedy, cause });
  }
}

function shellWord(path: string): string {
  const word = path.startsWith("-") ? `./${path}` : path;
  if (/^[\w./-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}
