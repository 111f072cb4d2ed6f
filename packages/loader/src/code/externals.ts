import { isBuiltin } from "node:module";
import { extname } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import type { OnLoadResult, OnResolveArgs, OnResolveResult, PluginBuild } from "esbuild";
import type { PluginDir } from "../manifests/plugin-dir.js";
import { isOwnFile } from "../paths.js";
import {
  type HostModuleTable,
  importShared,
  OLD_TYPEBOX,
  packageNameOf,
  reexportSource,
} from "./host-modules.js";
import { type OwnFiles, RUNTIME } from "./own-files.js";

/** A module that stays out of the bundle. */
export type External =
  | { kind: "shared"; specifier: string }
  | { kind: "dependency" | "own"; specifier: string; importer: string; file: string }
  | { kind: "missing"; error: HoldfastError };

const NOT_RELATIVE = /^[^./]|\.node$/;
const NESTED = Symbol("resolving for the plugin");
const DYNAMIC_PREFIX = "holdfast-external:";

/** Stands in for the keyword in `import("holdfast-external:KEY")`, and has its length. */
export const DYNAMIC_IMPORT = "$hfDyn";

export function redirectDynamicImports(code: string): string {
  const call = new RegExp(`import(?=\\(\\s*(?:/\\*[^*]*\\*/\\s*)*"${DYNAMIC_PREFIX})`, "g");
  return code.replace(call, () => DYNAMIC_IMPORT);
}

export function keyOfDynamicImport(path: string): string {
  return path.slice(DYNAMIC_PREFIX.length);
}

/** Decides what each import of one build means, and writes the stubs for those left outside. */
export class Externals {
  readonly byKey = new Map<string, External>();
  /** The host's and Node's modules that the bundle needs at once, by specifier. */
  readonly shared = new Map<string, object>();
  /** The keys that a statement or `require` names, and not only `import()`. */
  readonly eager = new Set<string>();
  readonly #plugin: PluginDir;
  readonly #table: HostModuleTable;
  readonly #files: OwnFiles;
  readonly #loaded: ReadonlySet<string>;

  /** `loaded`: the own files that earlier bundles of the same generation hold. */
  constructor(
    plugin: PluginDir,
    table: HostModuleTable,
    files: OwnFiles,
    loaded: ReadonlySet<string>,
  ) {
    this.#loaded = loaded;
    this.#plugin = plugin;
    this.#table = table;
    this.#files = files;
  }

  attach(build: PluginBuild): void {
    const filter = this.#loaded.size > 0 ? /^/ : NOT_RELATIVE;
    build.onResolve({ filter, namespace: "file" }, (args) =>
      args.pluginData === NESTED ? undefined : this.#resolve(build, args),
    );
    build.onResolve({ filter: /^/, namespace: "imported" }, ({ importer }) => ({
      namespace: "live",
      path: importer,
    }));
    build.onLoad({ filter: /^/, namespace: "imported" }, ({ path }) => this.#importStub(path));
    build.onLoad({ filter: /^/, namespace: "live" }, ({ path }) => commonJs("imported", path));
    build.onLoad({ filter: /^/, namespace: "required" }, ({ path }) => commonJs("required", path));
  }

  /** `createRequire` is synchronous, so the host modules that its users name are loaded now. */
  async loadForCreateRequire(): Promise<void> {
    const texts = [...this.#files.texts.values()];
    if (!texts.some((text) => text.includes("createRequire"))) return;
    for (const specifier of this.#table.keys()) {
      const spellings = ['"', "'", "`"].map((quote) => quote + specifier + quote);
      const named = texts.some((text) => spellings.some((quoted) => text.includes(quoted)));
      if (named) await this.#share(specifier);
    }
  }

  async #resolve(build: PluginBuild, args: OnResolveArgs): Promise<OnResolveResult | undefined> {
    if (args.path.startsWith("data:")) return undefined;
    const external = await this.#classify(build, args);
    if (!external) return undefined;

    const key = external.kind === "shared" ? args.path : `${args.path} from ${args.resolveDir}`;
    this.byKey.set(key, external);
    if (args.kind === "dynamic-import") return { external: true, path: DYNAMIC_PREFIX + key };
    this.eager.add(key);
    if (external.kind === "shared") await this.#share(args.path);
    return { namespace: args.kind === "require-call" ? "required" : "imported", path: key };
  }

  /** Gives nothing for what belongs in the bundle. */
  async #classify(build: PluginBuild, args: OnResolveArgs): Promise<External | undefined> {
    const { path: specifier, importer, kind, resolveDir } = args;
    const name = packageNameOf(specifier);
    const declared = this.#plugin.dependencies.includes(name);
    const supplied = isBuiltin(specifier) || this.#table.has(specifier);
    if (supplied && !(declared && name === OLD_TYPEBOX)) return { kind: "shared", specifier };

    const siblings = [...this.#table.keys()].filter((it) => packageNameOf(it) === name);
    if (siblings.length > 0 && !declared) return this.#notSupplied(args, siblings);

    const found = await build.resolve(specifier, {
      importer,
      kind,
      resolveDir,
      pluginData: NESTED,
    });
    if (found.errors.length > 0 || found.external) {
      if (!NOT_RELATIVE.test(specifier)) return undefined;
      return supplied ? { kind: "shared", specifier } : this.#notInstalled(args);
    }
    // `require` cannot wait for another bundle, so it gets a copy of its own.
    if (this.#loaded.has(found.path) && kind !== "require-call") {
      return { kind: "own", specifier, importer, file: found.path };
    }
    const ending = extname(found.path);
    const own = !NOT_RELATIVE.test(specifier) || isOwnFile(this.#plugin.rootDir, found.path);
    if ((own && ending !== ".node") || ending === ".json") return undefined;
    return { kind: "dependency", specifier, importer, file: found.path };
  }

  async #share(specifier: string): Promise<void> {
    this.shared.set(specifier, await importShared(this.#table, specifier));
  }

  #importStub(key: string): OnLoadResult {
    const namespace = this.shared.get(key);
    // With the names spelled out, esbuild reports the import of one that does not exist.
    if (namespace) {
      return { contents: reexportSource(namespace, `${RUNTIME}.shared(${JSON.stringify(key)})`) };
    }
    // Through CommonJS, whose names esbuild looks up on use, so that bindings stay live.
    return { contents: 'export * from "live"; export { default } from "live";' };
  }

  #notSupplied(args: OnResolveArgs, siblings: readonly string[]): External {
    const remedy = `Of that package it has ${siblings.join(", ")}.`;
    return this.#missing(args, "is not a module that this host supplies", remedy);
  }

  #notInstalled(args: OnResolveArgs): External {
    const remedy = `Correct the name, or run "npm install" in ${this.#plugin.rootDir}.`;
    return this.#missing(args, "is neither installed nor supplied by this host", remedy);
  }

  /** It fails only when it is reached, since the plugin may treat the module as optional. */
  #missing({ importer, path }: OnResolveArgs, problem: string, remedy: string): External {
    const message = `${this.#files.placeOf(importer, path)}: "${path}" ${problem}.`;
    const error = new HoldfastError("MODULE_NOT_FOUND", message, { field: path, remedy });
    return { kind: "missing", error };
  }
}

function commonJs(method: "imported" | "required", key: string): OnLoadResult {
  return { contents: `module.exports = ${RUNTIME}.${method}(${JSON.stringify(key)});` };
}
