import { isBuiltin } from "node:module";
import { resolve, sep } from "node:path";
import type { PluginDescription } from "@holdfast/loader";
import { build, type BuildFailure, type OnResolveArgs, type PluginBuild } from "esbuild";
import type { Place } from "../protocol.js";

const NESTED = Symbol("resolving for the check");
const CODE = /\.[cm]?[jt]sx?$/i;
const RELATIVE = /^[./]/;

export type Supply = "host" | "missing";

export interface OwnFiles {
  /**
   * The files that the entries reach, with their imports that come from the host or from nowhere.
   * An import of types alone is not among them.
   */
  readonly imports: ReadonlyMap<string, ReadonlyMap<string, Supply>>;
  readonly errors: readonly { message: string; place: Place | undefined }[];
}

/** Follows imports with the bundler that loads plugins, so that each leads where it will then. */
export async function ownFilesOf(plugin: PluginDescription): Promise<OwnFiles> {
  const { rootDir, entries, hostModules } = plugin;
  const imports = new Map<string, Map<string, Supply>>();

  /** Gives nothing for one of the plugin's own files. */
  async function supplyOf(
    esbuild: PluginBuild,
    args: OnResolveArgs,
  ): Promise<Supply | "other" | undefined> {
    const { path, importer, kind, resolveDir } = args;
    if (isBuiltin(path) || path.startsWith("data:")) return "other";
    const found = await esbuild.resolve(path, { importer, kind, resolveDir, pluginData: NESTED });
    const isInstalled = found.errors.length === 0 && !found.external;
    // An installed TypeBox from before 1.0 is the one package that is not replaced.
    if (isInstalled && path.startsWith("@sinclair/")) return "other";
    if (hostModules.has(path)) return "host";
    if (!isInstalled) return "missing";
    if (isOfHostPackage(path) && !plugin.dependencies.includes(packageOf(path))) return "missing";
    const isInside =
      found.path.startsWith(rootDir + sep) &&
      !found.path.includes(`${sep}node_modules${sep}`, rootDir.length);
    return CODE.test(found.path) && (isInside || RELATIVE.test(path)) ? undefined : "other";
  }

  function isOfHostPackage(specifier: string): boolean {
    return [...hostModules.keys()].some((it) => packageOf(it) === packageOf(specifier));
  }

  function setup(esbuild: PluginBuild): void {
    esbuild.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, ({ path }) => void imports.set(path, new Map()));
    esbuild.onResolve({ filter: /^/ }, async (args) => {
      if (args.pluginData === NESTED || args.kind === "entry-point") return undefined;
      const supply = await supplyOf(esbuild, args);
      if (supply && supply !== "other") imports.get(args.importer)?.set(args.path, supply);
      return supply && { external: true, path: args.path };
    });
  }

  const { errors } = await build({
    entryPoints: [...entries],
    absWorkingDir: rootDir,
    outdir: "unwritten",
    write: false,
    bundle: true,
    format: "esm",
    platform: "node",
    conditions: [],
    mainFields: ["main"],
    logLevel: "silent",
    plugins: [{ name: "check", setup }],
  }).catch((error: BuildFailure) => {
    if (!error.errors) throw error;
    return error;
  });

  return {
    imports,
    errors: errors.map(({ text, location: at }) => ({
      message: `${text}.`,
      place: at
        ? { file: resolve(rootDir, at.file), line: at.line, column: at.column + 1 }
        : undefined,
    })),
  };
}

export function packageOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}
