import type { HostModule } from "./host-modules.js";

/** One generation's code, as the host modules that it imports see it. */
export interface Importer {
  /** `undefined` while the plugin's modules first run, which is before `register`. */
  readonly api: object | undefined;
  /** Runs a callback as `register` begins. Call it only while there is no `api`. */
  beforeRegister(callback: () => void): void;
}

/** Ties host modules to the generation that imports them, so that they need no ambient context. */
export class ModuleBindings implements Importer {
  api: object | undefined;
  readonly #waiting: (() => void)[] = [];
  readonly #bound = new Map<HostModule, object>();

  beforeRegister(callback: () => void): void {
    this.#waiting.push(callback);
  }

  registering(api: object): void {
    this.api = api;
    for (const callback of this.#waiting.splice(0)) callback();
  }

  /** The namespace that this generation gets in place of the shared one. */
  bind(module: HostModule, shared: object): object {
    if (!module.exportsFor) return shared;
    let bound = this.#bound.get(module);
    if (!bound) {
      bound = { ...shared, ...module.exportsFor(this) };
      this.#bound.set(module, bound);
    }
    return bound;
  }
}
