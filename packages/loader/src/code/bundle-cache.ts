import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Inputs } from "../inputs.js";
import { type Bundle, bundleEntries, type BundleSetup } from "./bundle.js";
import type { External } from "./externals.js";
import { importShared } from "./host-modules.js";

/** A bundle as JSON. */
interface Kept extends Pick<Bundle, "code" | "digest" | "imported" | "exposed"> {
  readonly fingerprint: string;
  readonly files: string[];
  readonly map: string;
  readonly shifts: [string, number][];
  readonly externals: [key: string, external: External][];
  readonly eager: string[];
  /** The code spells out the names that each of these modules exports. */
  readonly shared: [specifier: string, names: string][];
}

/** Like `bundleEntries`, but gives the bundle of an earlier start if nothing has changed since. */
export async function bundleThroughCache(setup: BundleSetup, cacheDir: string): Promise<Bundle> {
  const file = join(cacheDir, `${hashOf(setup.plugin.rootDir)}.json`);
  const kept = read(file);
  // Before the comparison, so that a change made after it is noticed.
  for (const path of kept?.files ?? []) setup.inputs.add(path);

  // The whole tree, since a new file may change what an import means.
  const tree = new Inputs();
  tree.addTree(setup.plugin.rootDir);
  // Another release of the loader may bundle differently.
  tree.add(fileURLToPath(import.meta.url));
  const fingerprint = fingerprintOf(setup, tree);
  const restored = kept?.fingerprint === fingerprint && (await restore(kept, setup));
  if (restored) return restored;

  const bundle = await bundleEntries(setup);
  const files = setup.inputs.paths().filter((path) => existsSync(path));
  const staysValid =
    files.every((path) => tree.has(path)) &&
    [...bundle.externals.values()].every(({ kind }) => kind !== "missing");
  if (staysValid) await write(file, keptOf(bundle, fingerprint, files));
  return bundle;
}

function fingerprintOf({ plugin, table }: BundleSetup, tree: Inputs): string {
  const { entries, dependencies, format } = plugin;
  const supplied = [[...table.keys()], Object.keys(format?.globals ?? {})];
  return hashOf(JSON.stringify([process.version, entries, dependencies, supplied, tree.stamps()]));
}

function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function namesOf(namespace: object): string {
  return Object.keys(namespace).join();
}

function keptOf(bundle: Bundle, fingerprint: string, files: string[]): Kept {
  const { code, digest, imported, exposed } = bundle;
  return {
    fingerprint,
    files,
    code,
    digest,
    imported,
    exposed,
    map: bundle.map.json,
    shifts: [...bundle.map.shifts],
    externals: [...bundle.externals],
    eager: [...bundle.eager],
    shared: [...bundle.shared].map(([specifier, namespace]) => [specifier, namesOf(namespace)]),
  };
}

async function restore(kept: Kept, { plugin, table }: BundleSetup): Promise<Bundle | undefined> {
  // Node imports a dependency by its name, so only one that has moved or gone matters.
  if (kept.externals.some(([, it]) => "file" in it && !existsSync(it.file))) return undefined;
  const shared = new Map<string, object>();
  for (const [specifier, names] of kept.shared) {
    const namespace = await importShared(table, specifier);
    if (namesOf(namespace) !== names) return undefined;
    shared.set(specifier, namespace);
  }
  const { code, digest, imported, exposed } = kept;
  return {
    code,
    digest,
    imported,
    exposed,
    map: { json: kept.map, rootDir: plugin.rootDir, shifts: new Map(kept.shifts) },
    externals: new Map(kept.externals),
    eager: new Set(kept.eager),
    shared,
  };
}

function read(file: string): Kept | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8")) as Kept;
  } catch {
    return undefined;
  }
}

async function write(file: string, kept: Kept): Promise<void> {
  // Renamed into place, since another host may be starting.
  const draft = `${file}.${randomUUID()}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(kept), { mode: 0o600 });
    renameSync(draft, file);
  } catch {
    // Without the cache, the next start is only slower.
    await rm(draft, { force: true }).catch(() => {});
  }
}
