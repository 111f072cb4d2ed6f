import type { CallOptions } from "./calls/call.js";
import type { Generation, Selection } from "./lifetime/types.js";
import type { PluginStatus } from "./plugins/types.js";

/** Runs `start` at once, and gives its result. */
export type Around = <T>(selection: Selection, start: () => T) => T;

/**
 * Sees a registry at work, for tracing and metrics. `call` and `load` must call `proceed` once,
 * at once, and pass its outcome on.
 */
export interface Observer {
  /**
   * A call that has found something to run. `around` is called when the work starts, which for
   * a parked call is later, with another selection, or never. `proceed` may throw or reject.
   */
  call<R>(
    selection: Selection,
    options: CallOptions,
    proceed: (around: Around) => Promise<R>,
  ): Promise<R>;
  /** A load or reload whose turn has come. */
  load(pluginId: string, proceed: () => Promise<PluginStatus>): Promise<PluginStatus>;
  /** A handover waits for a generation's calls, and then calls back with whether they ended. */
  drain(generation: Generation): (drained: boolean) => void;
}
