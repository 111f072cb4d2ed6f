import { sep } from "node:path";
import {
  type Contract,
  type CoreApi,
  defineContract,
  type Diagnostic,
  formatDiagnostic,
  type Log,
} from "@holdfast/registry-core";
import { callers, type Frame, framesIn } from "@holdfast/testing/leaks";
import type { Findings } from "../findings.js";
import { type Place, placeFrom } from "../protocol.js";
import { type DisposerWatch, runDisposer, withTimedStop } from "./disposers.js";

type Method = (...args: unknown[]) => unknown;

/** Watches every generation of the plugin, and ties what the host says of it to its lines. */
export class Observer {
  readonly id: string;
  /** One for each generation. Any closure of a generation's code keeps its `api` alive. */
  readonly apis: WeakRef<object>[] = [];
  /** One for each generation. */
  readonly disposals: Promise<void>[] = [];
  hasSlowDisposer = false;
  /** Called with each `api` before the plugin gets it. */
  prepare: (api: object) => void = () => {};
  readonly #rootDir: string;
  readonly #findings: Findings;
  readonly #reported = new Set<string>();
  readonly #placesById = new Map<string, Place | undefined>();
  /** Of the generations, which go on adding to them. */
  readonly #diagnostics: (readonly Diagnostic[])[] = [];

  constructor(id: string, rootDir: string, findings: Findings) {
    this.id = id;
    this.#rootDir = rootDir + sep;
    this.#findings = findings;
  }

  readonly contract: Contract = defineContract({
    name: "check",
    setup: () => ({
      service: undefined,
      extendApi: (api, { plugin, generation }) => {
        if (plugin.id !== this.id) return {};
        this.apis.push(new WeakRef(api));
        this.disposals.push(generation.disposed);
        this.#diagnostics.push(generation.diagnostics);
        this.#watchDisposers(api);
        this.#watchStopHooks(api);
        this.#notePlaces(api, "registerService", withTimedStop);
        this.#notePlaces(api.lifecycle, "registerRuntimeLifecycle");
        this.prepare(api);
        return {};
      },
    }),
  });

  /** A diagnostic is logged as it is made, and so under the plugin's call that caused it. */
  readonly log: Log = (_level, text, pluginId) => {
    if (pluginId !== this.id) return;
    for (const list of this.#diagnostics) {
      const diagnostic = list.find((it) => formatDiagnostic(it) === text);
      if (diagnostic) return this.#report(diagnostic, this.caller(this.log));
    }
  };

  reportIfNew(diagnostic: Diagnostic): void {
    if (!this.#reported.has(formatDiagnostic(diagnostic))) this.#report(diagnostic);
  }

  #report(diagnostic: Diagnostic, caller?: Place): void {
    this.#reported.add(formatDiagnostic(diagnostic));
    const named = [...this.#placesById].find(([id]) => diagnostic.message.includes(`"${id}"`));
    this.#findings.addDiagnostic(diagnostic, caller ?? named?.[1]);
  }

  /** The plugin's line under which `callee` is running. */
  caller(callee: Function): Place | undefined {
    return this.#firstOwn(callers(callee));
  }

  locate(error: unknown): Place | undefined {
    return this.#firstOwn(framesIn((error as Partial<Error> | null | undefined)?.stack));
  }

  #firstOwn(frames: readonly Frame[]): Place | undefined {
    const inside = frames.filter(({ file }) => file.startsWith(this.#rootDir));
    const own = inside.find(
      ({ file }) => !file.includes(`node_modules${sep}`, this.#rootDir.length),
    );
    return placeFrom(own?.place);
  }

  #watchDisposers({ lifecycle }: CoreApi): void {
    const { onDispose } = lifecycle;
    const watched: typeof onDispose = (callback) => {
      if (typeof callback !== "function") return onDispose(callback);
      const watch = this.#watchAt(this.caller(watched));
      return onDispose(() => runDisposer(callback, watch));
    };
    Object.assign(lifecycle, { onDispose: watched });
  }

  /** An OpenClaw plugin often has no other disposer. */
  #watchStopHooks(api: object): void {
    const on = Reflect.get(api, "on") as Method;
    const watched: Method = (name, handler, ...rest) => {
      if (name !== "gateway_stop" || typeof handler !== "function") {
        return on(name, handler, ...rest);
      }
      const watch = this.#watchAt(this.caller(watched));
      return on(name, (...args: unknown[]) => runDisposer(() => handler(...args), watch), ...rest);
    };
    Reflect.set(api, "on", watched);
  }

  #watchAt(place: Place | undefined): DisposerWatch {
    return {
      findings: this.#findings,
      place,
      locate: this.locate.bind(this),
      onSlow: () => void (this.hasSlowDisposer = true),
    };
  }

  /** What goes wrong with these later is reported by their id, with no line of the plugin near. */
  #notePlaces(owner: object, registrar: string, wrap?: typeof withTimedStop): void {
    const register = Reflect.get(owner, registrar) as Method;
    const noted: Method = (item, ...rest) => {
      const place = this.caller(noted);
      this.#placesById.set(String(Object(item).id), place);
      return register(wrap ? wrap(item, this.#watchAt(place)) : item, ...rest);
    };
    Reflect.set(owner, registrar, noted);
  }
}
