import { join, resolve } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import type { BuildFailure, Message, Plugin } from "esbuild";
import type { Inputs } from "../inputs.js";
import type { PluginDir } from "../manifests/plugin-dir.js";
import { runBuild } from "./bundler.js";
import { type External, Externals, redirectDynamicImports } from "./externals.js";
import type { HostModuleTable } from "./host-modules.js";
import { TRACKED_GLOBALS } from "./leftovers.js";
import { OwnFiles, PER_FILE_DEFINES, restoreKeywords, RUNTIME } from "./own-files.js";
import type { BundleMap } from "./stack-traces.js";

const ERRORS_SHOWN = 5;

export interface BundleSetup {
  readonly plugin: PluginDir;
  readonly table: HostModuleTable;
  readonly inputs: Inputs;
}

/** A plugin's own files as the body of one async function. Making it runs no plugin code. */
export interface Bundle {
  readonly code: string;
  readonly map: BundleMap;
  readonly digest: string;
  readonly externals: ReadonlyMap<string, External>;
  /** The keys of those that may be needed with no wait. */
  readonly eager: ReadonlySet<string>;
  /** The keys of the externals that `import` statements name, in the order in which they run. */
  readonly imported: readonly string[];
  readonly shared: ReadonlyMap<string, object>;
  /** The files that it offers to later bundles of the same generation. */
  readonly exposed: readonly string[];
}

interface Plan {
  /** Run at once. */
  readonly entries: readonly string[];
  /** Run when they are asked for. */
  readonly exposed: readonly string[];
  /** Held by earlier bundles. */
  readonly loaded: ReadonlySet<string>;
}

function globalDefines({ format }: PluginDir): Record<string, string> {
  return Object.fromEntries(
    [...TRACKED_GLOBALS, ...Object.keys(format?.globals ?? {})].flatMap((name) =>
      ["globalThis", "global"].map((root) => [`${root}.${name}`, `${RUNTIME}.globals.${name}`]),
    ),
  );
}

export async function bundleEntries(setup: BundleSetup): Promise<Bundle> {
  const plan: Plan = { entries: setup.plugin.entries, exposed: [], loaded: new Set() };
  const { bundle, files } = await build(setup, plan);
  return files.hasComputedImport ? exposingAll(setup, plan, files) : bundle;
}

/** For a file that running code asks for, beside those that are `loaded` already. */
export async function bundleLateFile(
  setup: BundleSetup,
  file: string,
  loaded: ReadonlySet<string>,
): Promise<Bundle> {
  const plan: Plan = { entries: [], exposed: [file], loaded };
  const { bundle, files } = await build(setup, plan);
  return files.texts.size > 1 ? exposingAll(setup, plan, files) : bundle;
}

/** A second build, since only the first can tell which files there are. */
async function exposingAll(setup: BundleSetup, plan: Plan, files: OwnFiles): Promise<Bundle> {
  const { bundle } = await build(setup, { ...plan, exposed: [...files.texts.keys()].sort() });
  return bundle;
}

async function build(setup: BundleSetup, plan: Plan): Promise<{ bundle: Bundle; files: OwnFiles }> {
  const { rootDir } = setup.plugin;
  const files = new OwnFiles(setup.inputs);
  const externals = new Externals(setup.plugin, setup.table, files, plan.loaded);
  const hooks: Plugin = {
    name: "holdfast",
    setup(esbuild) {
      externals.attach(esbuild);
      esbuild.onLoad({ filter: /^/, namespace: "file" }, ({ path }) => files.load(path));
    },
  };

  const { outputFiles, metafile } = await runBuild({
    stdin: { contents: startingModule(plan), resolveDir: rootDir },
    absWorkingDir: rootDir,
    outfile: join(rootDir, "bundle.js"),
    write: false,
    bundle: true,
    format: "esm",
    platform: "node",
    target: `node${process.versions.node}`,
    // Resolve as Node does, without the conditions and fields that only bundlers know.
    conditions: [],
    mainFields: ["main"],
    // A plugin's `sideEffects: false` must not drop an import that Node would run.
    ignoreAnnotations: true,
    define: { ...PER_FILE_DEFINES, ...globalDefines(setup.plugin) },
    sourcemap: "external",
    sourcesContent: false,
    legalComments: "none",
    metafile: true,
    logLevel: "silent",
    plugins: [hooks],
  }).catch((error: unknown) => {
    throw buildFailed(error, rootDir, files);
  });
  await externals.loadForCreateRequire();

  const output = (ending: string): string =>
    outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
  const parts = Object.keys(metafile.outputs["bundle.js"]?.inputs ?? {});
  const bundle: Bundle = {
    code: redirectDynamicImports(restoreKeywords(output(".js"))),
    map: { json: output(".js.map"), rootDir, shifts: files.shifts },
    digest: files.digest(rootDir),
    externals: externals.byKey,
    eager: externals.eager,
    imported: parts.flatMap((part) => /^live:(.*)/s.exec(part)?.[1] ?? []),
    shared: externals.shared,
    exposed: plan.exposed,
  };
  return { bundle, files };
}

/** Hands modules to the runtime, since a function's body can have no `export`. */
function startingModule({ entries, exposed }: Plan): string {
  const quoted = (file: string): string => JSON.stringify(file);
  const offers = exposed.map(quoted).map((it) => `${RUNTIME}.expose(${it}, () => import(${it}));`);
  // An `import` statement makes plainer code, but would run before the offers.
  const starts = entries
    .map(quoted)
    .map((it, index) =>
      offers.length > 0
        ? `${RUNTIME}.entries.push(await import(${it}));`
        : `import * as entry${index} from ${it}; ${RUNTIME}.entries.push(entry${index});`,
    );
  return [...offers, ...starts].join("\n");
}

function buildFailed(error: unknown, rootDir: string, files: OwnFiles): unknown {
  const { errors } = error as Partial<BuildFailure>;
  if (!errors?.length) return error;
  const lines = errors.slice(0, ERRORS_SHOWN).map((it) => describe(it, rootDir, files));
  if (errors.length > ERRORS_SHOWN) lines.push(`and ${errors.length - ERRORS_SHOWN} more`);
  const remedy = "Fix the plugin and reload it.";
  return new HoldfastError("INVALID_SOURCE", `${lines.join("; ")}.`, { remedy });
}

function describe({ text, location }: Message, rootDir: string, files: OwnFiles): string {
  const problem = restoreKeywords(text).replace(
    /^No matching export in "imported:(.*)" for import (".*")$/,
    'On this host, "$1" has no export $2',
  );
  if (!location) return problem;
  const file = resolve(rootDir, location.file);
  // esbuild counts bytes, and editors count characters.
  const before = Buffer.from(location.lineText).subarray(0, location.column).toString();
  const shift = location.line === 1 ? (files.shifts.get(file) ?? 0) : 0;
  return `${file}:${location.line}:${before.length - shift + 1}: ${problem}`;
}
