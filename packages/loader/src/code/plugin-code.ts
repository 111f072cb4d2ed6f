import { type Deferred, deferred, oneAtATime } from "@holdfast/registry-core";
import { type Bundle, type BundleSetup, bundleLateFile } from "./bundle.js";
import { evaluate } from "./evaluate.js";
import { ModuleBindings } from "./importer.js";
import { Leftovers } from "./leftovers.js";
import { type CodeContext, ModuleRuntime, type Namespace } from "./module-runtime.js";

type Load = () => Promise<object>;

/** A bundle's entries, once they have run. */
export interface Entries {
  readonly namespaces: readonly Namespace[];
  /** To be given the `api` that the entries register with. */
  readonly bindings: ModuleBindings;
}

/**
 * The code of one generation. That is one bundle, unless the plugin imports its own files by
 * computed names: each such file is bundled on demand, and shares the modules already there.
 */
export class PluginCode implements CodeContext {
  readonly setup: BundleSetup;
  readonly leftovers = new Leftovers();
  readonly bindings = new ModuleBindings();
  readonly #modules = new Map<string, Deferred<Load>>();
  readonly #inTurn = oneAtATime();

  constructor(setup: BundleSetup) {
    this.setup = setup;
  }

  async run(bundle: Bundle): Promise<Entries> {
    const added = bundle.exposed.filter((file) => !this.#modules.has(file));
    for (const file of added) this.#modules.set(file, deferred());
    const runtime = new ModuleRuntime(this, bundle);
    try {
      await evaluate(bundle, runtime);
    } catch (error) {
      // No effect on those that the bundle has exposed; nobody must wait for the others.
      for (const file of added) this.expose(file, () => Promise.reject(error));
      throw error;
    }
    return { namespaces: runtime.entries, bindings: this.bindings };
  }

  expose(file: string, load: Load): void {
    this.#modules.get(file)?.resolve(load);
  }

  async importOwn(file: string): Promise<object> {
    // In turn, so that two bundles never hold the same file.
    if (!this.#modules.has(file)) await this.#inTurn(() => this.#add(file));
    const load = await (this.#modules.get(file) as Deferred<Load>).promise;
    return load();
  }

  async #add(file: string): Promise<void> {
    if (this.#modules.has(file)) return;
    const bundle = await bundleLateFile(this.setup, file, new Set(this.#modules.keys()));
    // Whoever imports one of its files gets the failure.
    void Promise.allSettled([this.run(bundle)]);
  }
}
