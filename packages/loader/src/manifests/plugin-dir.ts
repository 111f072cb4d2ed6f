import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import {
  type Diagnostic,
  HoldfastError,
  isPlainObject,
  jsonProblem,
  type PluginManifest,
  problemOf,
} from "@holdfast/registry-core";
import type { Inputs } from "../inputs.js";
import { readJson5File } from "../json5-file.js";
import { isFile } from "../paths.js";
import { entryFile, indexFile } from "./entry-file.js";
import { checkManifest } from "./fields.js";
import type { PluginFormat } from "./format.js";

const MAX_MANIFEST_BYTES = 256 * 1024;
const MAX_MANIFEST_DEPTH = 64;

/** All that can be known of a plugin without running it. */
export interface PluginDir {
  readonly rootDir: string;
  /** Missing if the manifest is too broken to give it. */
  id?: string | undefined;
  format?: PluginFormat;
  manifestPath?: string;
  manifest?: PluginManifest;
  entries: string[];
  /** The packages that its package.json lists under `dependencies`. */
  dependencies: string[];
  /** One of level `error` keeps the plugin from loading. */
  problems: Diagnostic[];
}

export async function findManifest(
  dir: string,
  formats: readonly PluginFormat[],
): Promise<{ format: PluginFormat; path: string } | undefined> {
  const names = await readdir(dir).catch(() => []);
  for (const format of formats) {
    const name = names.find((it) => it.toLowerCase() === format.manifestFile);
    if (name && (await isOfFormat(join(dir, name), format))) {
      return { format, path: join(dir, name) };
    }
  }
  return undefined;
}

async function isOfFormat(file: string, { sharedName }: PluginFormat): Promise<boolean> {
  if (!sharedName) return true;
  const stats = await stat(file).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MAX_MANIFEST_BYTES) return false;
  const text = await readFile(file, "latin1").catch(() => "");
  // A manifest in UTF-16 is recognised too, so that reading it can name the encoding.
  return sharedName.recognises(text.replaceAll("\0", ""));
}

/** Never rejects: what is wrong is in `problems`. */
export async function readPluginDir(
  rootDir: string,
  formats: readonly PluginFormat[],
  inputs?: Inputs,
): Promise<PluginDir> {
  const plugin: PluginDir = { rootDir, entries: [], dependencies: [], problems: [] };
  try {
    await readInto(plugin, formats, inputs);
  } catch (error) {
    plugin.problems.push({ ...problemOf(error, "INVALID_MANIFEST"), level: "error" });
  }
  return plugin;
}

async function readInto(
  plugin: PluginDir,
  formats: readonly PluginFormat[],
  inputs: Inputs | undefined,
): Promise<void> {
  const { rootDir } = plugin;
  const found = await findManifest(rootDir, formats);
  if (!found) throw noManifest(rootDir, formats);
  const manifestPath = found.path;
  const packagePath = join(rootDir, "package.json");
  inputs?.add(manifestPath);
  inputs?.add(packagePath);

  plugin.manifestPath = manifestPath;
  plugin.format = found.format;
  const written = await readObject(manifestPath);
  const translated = found.format.manifestOf?.(written, manifestPath) ?? written;
  const { manifest, problems } = checkManifest(manifestPath, translated);
  plugin.manifest = manifest;
  plugin.id = (manifest.id as string | undefined)?.trim();
  plugin.problems.push(...problems);
  if (problems.some(({ level }) => level === "error")) return;

  const packageJson = isFile(packagePath) ? await readObject(packagePath) : {};
  if (typeof packageJson.version === "string") manifest.version ??= packageJson.version;
  plugin.dependencies = Object.keys(packageJson.dependencies ?? {});
  const declared = found.format.entries({ manifestPath, manifest, packagePath, packageJson });
  plugin.entries =
    declared.length > 0
      ? [...new Set(declared.map((entry) => entryFile(rootDir, entry)))]
      : [indexFile(rootDir, manifestPath)];
}

async function readObject(file: string): Promise<Record<string, unknown>> {
  const value = await readJson5File(file, { maxBytes: MAX_MANIFEST_BYTES });
  const problem = isPlainObject(value)
    ? jsonProblem(value, { depth: MAX_MANIFEST_DEPTH })
    : "is not an object";
  if (!problem) return value as Record<string, unknown>;
  const remedy = "Write it as one object of plain JSON values.";
  throw new HoldfastError("INVALID_MANIFEST", `${file} ${problem}.`, { remedy });
}

function noManifest(dir: string, formats: readonly PluginFormat[]): HoldfastError {
  const ownNames = formats.filter(({ sharedName }) => !sharedName);
  const files = ownNames.map(({ manifestFile }) => manifestFile).join(" or ");
  const other = formats.find((it) => it.sharedName && isFile(join(dir, it.manifestFile)));
  const more = other ? `, and its ${other.manifestFile} is not ${other.sharedName?.expected}` : "";
  return new HoldfastError("MANIFEST_MISSING", `There is no ${files} at ${dir}${more}.`, {
    remedy: "Correct the path, or add a manifest with an id and a configSchema.",
  });
}
