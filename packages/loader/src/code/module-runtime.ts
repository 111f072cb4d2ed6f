import { createRequire, isBuiltin } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isPlainObject } from "@holdfast/registry-core";
import { isFile, isOwnFile } from "../paths.js";
import type { Bundle, BundleSetup } from "./bundle.js";
import type { External } from "./externals.js";
import { OLD_TYPEBOX, packageNameOf } from "./host-modules.js";
import type { ModuleBindings } from "./importer.js";
import type { Leftovers } from "./leftovers.js";
import { type Import, importFrom } from "./node-import.js";
import { overlay } from "./overlay.js";
import { isSource } from "./own-files.js";
import { supplyToDependencies } from "./resolve-hook.js";

export type Namespace = Record<string, unknown>;

/** What the bundles of one generation share. */
export interface CodeContext {
  readonly setup: BundleSetup;
  readonly leftovers: Leftovers;
  readonly bindings: ModuleBindings;
  expose(file: string, load: () => Promise<object>): void;
  importOwn(file: string): Promise<object>;
}

interface FileScope {
  meta: { url: string; filename: string; dirname: string; resolve(specifier: string): string };
  require: NodeJS.Require;
  import: Import;
}

/** What one evaluation of a bundle calls for all that a module system would give it. */
export class ModuleRuntime {
  /** The namespace of each entry, once the bundle has run. */
  readonly entries: Namespace[] = [];
  readonly globals: Readonly<Record<string, unknown>>;
  readonly #code: CodeContext;
  readonly #setup: BundleSetup;
  readonly #externals: ReadonlyMap<string, External>;
  readonly #needsHookAtOnce: boolean;
  readonly #shared: Map<string, object>;
  readonly #imported = new Map<string, PromiseSettledResult<object>>();

  constructor(code: CodeContext, bundle: Bundle) {
    this.globals = { ...code.setup.plugin.format?.globals, ...code.leftovers.globals };
    this.#code = code;
    this.#setup = code.setup;
    this.#externals = bundle.externals;
    this.#needsHookAtOnce = [...bundle.eager].some((key) => needsHook(bundle.externals.get(key)));
    this.#shared = new Map(bundle.shared);
  }

  expose(file: string, load: () => Promise<object>): void {
    this.#code.expose(file, load);
  }

  /** Imports, in order, what the bundle's `import` statements name. A failure waits for its turn. */
  async importDependencies(keys: readonly string[]): Promise<void> {
    if (this.#needsHookAtOnce) await supplyToDependencies(this.#setup.table);
    for (const key of keys) {
      const [outcome] = await Promise.allSettled([this.dynamic(key)]);
      this.#imported.set(key, outcome);
    }
  }

  /** A module of the host or of Node, with the members that this generation has its own of. */
  shared(specifier: string): Namespace {
    const namespace = this.#shared.get(specifier) as Namespace;
    const hostModule = this.#setup.table.get(specifier);
    if (hostModule) return this.#code.bindings.bind(hostModule, namespace) as Namespace;
    const own = this.#ownExports(specifier);
    if (!own) return namespace;
    return { ...namespace, default: overlay(namespace.default as object, own), ...own };
  }

  imported(key: string): object {
    const outcome = this.#imported.get(key) as PromiseSettledResult<Namespace>;
    if (outcome.status === "rejected") throw outcome.reason;
    return asCommonJs(outcome.value);
  }

  required(key: string): unknown {
    const external = this.#external(key);
    if (external.kind === "shared") return this.#requireShared(external.specifier);
    return createRequire(external.importer)(external.specifier);
  }

  async dynamic(key: string, options?: ImportCallOptions): Promise<object> {
    const external = this.#external(key);
    if (external.kind === "shared") return this.#importShared(external.specifier);
    if (external.kind === "own") return this.#code.importOwn(external.file);
    if (needsHook(external) && !this.#needsHookAtOnce) {
      await supplyToDependencies(this.#setup.table);
    }
    return importFrom(external.importer)(external.specifier, options);
  }

  file(path: string): FileScope {
    const url = pathToFileURL(path).href;
    const require = this.createRequire(path);
    const resolve = (specifier: string): string => {
      if (/^(\.{0,2}\/|\w+:)/.test(specifier)) return new URL(specifier, url).href;
      if (isBuiltin(specifier)) return `node:${specifier}`;
      return pathToFileURL(require.resolve(specifier)).href;
    };
    const more = this.#setup.plugin.format?.importMeta?.({ path, require });
    return {
      meta: { ...more, url, filename: path, dirname: dirname(path), resolve },
      require,
      import: (name, options) => this.#importComputed(String(name), path, options),
    };
  }

  createRequire(from: string | URL): NodeJS.Require {
    const real = createRequire(from);
    const require = (specifier: string): unknown => {
      if (this.#supplies(specifier) && this.#shared.has(specifier)) {
        return this.#requireShared(specifier);
      }
      if (!isBuiltin(specifier)) this.#noteOwnFile(real.resolve(specifier));
      return real(specifier);
    };
    return Object.assign(require, real);
  }

  async #importComputed(name: string, from: string, options?: ImportCallOptions): Promise<object> {
    if (this.#supplies(name)) return this.#importShared(name);
    const file = sourceFileAt(name, from);
    if (file && isOwnFile(this.#setup.plugin.rootDir, file)) return this.#code.importOwn(file);
    await supplyToDependencies(this.#setup.table);
    return importFrom(from)(name, options);
  }

  async #importShared(specifier: string): Promise<object> {
    const load = this.#setup.table.get(specifier) ?? (() => import(specifier) as Promise<object>);
    this.#shared.set(specifier, await load());
    return this.shared(specifier);
  }

  #requireShared(specifier: string): unknown {
    const namespace = this.shared(specifier);
    return isBuiltin(specifier) ? namespace.default : namespace;
  }

  #supplies(specifier: string): boolean {
    const name = packageNameOf(specifier);
    if (name === OLD_TYPEBOX && this.#setup.plugin.dependencies.includes(name)) return false;
    return isBuiltin(specifier) || this.#setup.table.has(specifier);
  }

  #ownExports(specifier: string): object | undefined {
    const name = specifier.replace(/^node:/, "");
    if (name !== "module") return this.#code.leftovers.exportsOf(name);
    return { createRequire: (from: string | URL) => this.createRequire(from) };
  }

  #noteOwnFile(file: string): void {
    if (isOwnFile(this.#setup.plugin.rootDir, file)) this.#setup.inputs.add(file);
  }

  #external(key: string): Exclude<External, { kind: "missing" }> {
    const external = this.#externals.get(key) as External;
    if (external.kind === "missing") throw external.error;
    return external;
  }
}

/** The file that a path or URL names. One with a query is left to Node, which gives it meaning. */
function sourceFileAt(specifier: string, from: string): string | undefined {
  if (!/^(\.{0,2}\/|file:)/.test(specifier)) return undefined;
  const url = new URL(specifier, pathToFileURL(from));
  if (url.search) return undefined;
  const path = fileURLToPath(url);
  const candidates = [path, path.replace(/js$/, "ts"), `${path}.ts`, `${path}.js`];
  return candidates.find((file) => isSource(file) && isFile(file));
}

/** Own files that were loaded by `require` at run time are in Node's cache, not in the bundle. */
export function forgetRequiredFiles(rootDir: string): void {
  const { cache } = createRequire(import.meta.url);
  for (const file of Object.keys(cache)) {
    if (!file.startsWith(rootDir) || file.endsWith(".node")) continue;
    if (isOwnFile(rootDir, file)) delete cache[file];
  }
}

/** Live getters for a namespace, and for the CommonJS exports that Node could not detect. */
function asCommonJs(namespace: Namespace): object {
  const exports = Object.defineProperty({}, "__esModule", { value: true });
  const whole = namespace.default;
  const sources =
    isPlainObject(whole) || typeof whole === "function" ? [namespace, whole] : [namespace];
  for (const source of sources as Namespace[]) {
    for (const name of Object.keys(source)) {
      if (Object.hasOwn(exports, name)) continue;
      Object.defineProperty(exports, name, { enumerable: true, get: () => source[name] });
    }
  }
  return exports;
}

function needsHook(external: External | undefined): boolean {
  return external?.kind === "dependency" && packageNameOf(external.specifier) !== OLD_TYPEBOX;
}
