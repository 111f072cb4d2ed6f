import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pluginLoading } from "@holdfast/host";
import { readJson5File } from "@holdfast/loader";
import { NPM_OPTIONS, withoutScripts } from "./npm.js";
import { run } from "./run.js";
import type { Draft } from "./versions.js";

type Ranges = Record<string, string>;

export interface PackageJson {
  name?: string;
  version?: string;
  scripts?: Ranges;
  dependencies?: Ranges;
  devDependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
  overrides?: object;
  devEngines?: object;
}

export interface Scripts {
  allowed: boolean;
  /** A checkout is built by its `prepare`, which needs its devDependencies. A tarball is built. */
  fromGit: boolean;
}

const MAX_PACKAGE_JSON_BYTES = 256 * 1024;
const SUPPLIED = /^(?:@holdfast\/.+|openclaw|clawdbot|moltbot)$/;
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall"];
const PREPARE_SCRIPTS = ["prepublish", "preprepare", "prepare", "postprepare"];

export async function readPackageJson(dir: string): Promise<PackageJson> {
  const file = join(dir, "package.json");
  if (!existsSync(file)) return {};
  return (await readJson5File(file, { maxBytes: MAX_PACKAGE_JSON_BYTES })) as PackageJson;
}

/** Gives the scripts that were not run: the package's own by name, then its dependencies' names. */
export async function installDependencies(
  { packageDir, workDir }: Draft,
  written: PackageJson,
  { allowed, fromGit }: Scripts,
  signal: AbortSignal,
): Promise<string[]> {
  const due = fromGit ? [...INSTALL_SCRIPTS, ...PREPARE_SCRIPTS] : INSTALL_SCRIPTS;
  const ownScripts = due.filter((name) => written.scripts?.[name]);
  const builds = allowed && fromGit;
  const forNpm = packageForNpm(written, builds);
  const needed = namesIn(forNpm).length > 0 || (allowed && ownScripts.length > 0);
  if (!needed) return ownScripts;

  const standIns = await makeStandIns(workDir, namesIn(written));
  forNpm.dependencies = { ...forNpm.dependencies, ...standIns };
  forNpm.overrides = { ...forNpm.overrides, ...standIns };

  const file = join(packageDir, "package.json");
  const original = await readFile(file);
  await writeFile(file, JSON.stringify(forNpm));
  const env = allowed ? { npm_config_ignore_scripts: "false" } : await withoutScripts(workDir);
  const options = [...NPM_OPTIONS, "--no-audit", "--no-fund", "--no-save", "--no-install-links"];
  const where = { cwd: packageDir, signal, env };
  await run("npm", ["install", ...options, builds ? "--include=dev" : "--omit=dev"], where);
  if (builds) await run("npm", ["prune", ...options, "--omit=dev", "--ignore-scripts"], where);

  await writeFile(file, original);
  for (const name of ["@holdfast", ...Object.keys(standIns)]) {
    await rm(join(packageDir, "node_modules", name), { recursive: true, force: true });
  }
  return allowed ? [] : [...ownScripts, ...(await dependenciesWithScripts(packageDir))];
}

function packageForNpm(written: PackageJson, builds: boolean): PackageJson {
  const wanted = (ranges: Ranges = {}): Ranges => without(ranges, (name) => SUPPLIED.test(name));
  return {
    ...written,
    // As for any installed package, these count only where it is built.
    ...(builds ? {} : { overrides: {}, devEngines: {} }),
    scripts: without(written.scripts ?? {}, (name) => !builds && PREPARE_SCRIPTS.includes(name)),
    dependencies: wanted(written.dependencies),
    optionalDependencies: wanted(written.optionalDependencies),
    peerDependencies: wanted(written.peerDependencies),
    // npm looks up even those that it is told to omit.
    devDependencies: builds ? wanted(written.devDependencies) : {},
  };
}

function without(ranges: Ranges, isUnwanted: (name: string) => boolean): Ranges {
  return Object.fromEntries(Object.entries(ranges).filter(([name]) => !isUnwanted(name)));
}

function namesIn(it: PackageJson): string[] {
  const lists = [it.dependencies, it.optionalDependencies, it.peerDependencies, it.devDependencies];
  return lists.flatMap((ranges) => Object.keys(ranges ?? {}));
}

/** Empty packages for those that the host supplies, since a dependency may ask for them too. */
async function makeStandIns(workDir: string, listed: string[]): Promise<Ranges> {
  const packageOf = (path: string): string => /^(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? path;
  const names = [...Object.keys(pluginLoading.hostModules), ...listed].map(packageOf);
  const standIns: Ranges = {};
  for (const name of new Set(names.filter((it) => SUPPLIED.test(it)))) {
    const dir = join(workDir, "supplied", encodeURIComponent(name).replaceAll("%", "_"));
    await mkdir(dir, { recursive: true });
    await writeFile(join(dir, "package.json"), JSON.stringify({ name, version: "0.0.0" }));
    standIns[name] = `file:${dir}`;
  }
  return standIns;
}

async function dependenciesWithScripts(packageDir: string): Promise<string[]> {
  const record = join(packageDir, "node_modules", ".package-lock.json");
  const { packages = {} } = JSON.parse(await readFile(record, "utf8").catch(() => "{}")) as {
    packages?: Record<string, { hasInstallScript?: boolean }>;
  };
  return Object.entries(packages)
    .filter(([, { hasInstallScript }]) => hasInstallScript)
    .map(([path]) => `those of ${path.split("node_modules/").at(-1)}`);
}
