import { type Context, context, type Histogram, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import type { Generation, Observer, PluginStatus } from "@holdfast/registry-core";
import { GENERATION, OUTCOME, PLUGIN, spanAttributesOf } from "./attributes.js";
import type { Recorder } from "./recorder.js";

/** Records loads, and the drains that they and unloads cause. */
export class Lifecycle implements Pick<Observer, "load" | "drain"> {
  readonly #recorder: Recorder;
  readonly #loads: Histogram;
  readonly #drains: Histogram;
  /** By plugin. A load's span is never the active one, so its drain finds it here. */
  readonly #loading = new Map<string, Context>();
  #stopped = false;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
    this.#loads = recorder.durations("holdfast.load.duration", "A load or reload of a plugin.");
    this.#drains = recorder.durations(
      "holdfast.drain.duration",
      "The wait for the running calls of a plugin that is replaced, restarted or unloaded.",
    );
    for (const { id } of recorder.registry.plugins()) this.#watchRetirement(id);
  }

  async load(pluginId: string, proceed: () => Promise<PluginStatus>): Promise<PluginStatus> {
    const recorder = this.#recorder;
    const seconds = recorder.stopwatch();
    const kind = recorder.registry.generation(pluginId) ? "reload" : "load";
    const attributes = { [PLUGIN]: pluginId, "holdfast.load.kind": kind };
    const span = recorder.tracer.startSpan(`${kind} ${pluginId}`, { attributes });
    this.#loading.set(pluginId, trace.setSpan(context.active(), span));

    let outcome = {};
    try {
      // Or every timer and socket that the plugin starts would stay in this trace for good.
      const status = await context.with(ROOT_CONTEXT, proceed);
      outcome = { [OUTCOME]: status.status };
      span.setAttributes({ [GENERATION]: status.generation });
      this.#watchRetirement(pluginId);
      return status;
    } catch (error) {
      outcome = { [OUTCOME]: "failed", ...recorder.fail(span, error) };
      throw error;
    } finally {
      this.#loading.delete(pluginId);
      span.setAttributes(outcome).end();
      this.#loads.record(seconds(), { ...attributes, ...outcome });
    }
  }

  drain(generation: Generation): (drained: boolean) => void {
    return this.#timeDrain(generation, "handover");
  }

  stop(): void {
    this.#stopped = true;
  }

  #watchRetirement(pluginId: string): void {
    const { registry } = this.#recorder;
    const generation = registry.generation(pluginId);
    generation?.onRetired(() => {
      if (this.#stopped) return;
      // With no call running there is no wait, as after a handover, which has been timed already.
      const holds = registry.openHolds();
      if (!holds.some((hold) => hold.generation === generation.id && !hold.background)) return;
      const end = this.#timeDrain(generation, "retirement");
      void generation.drained().then(() => end(true));
    });
  }

  #timeDrain(generation: Generation, kind: "handover" | "retirement"): (drained: boolean) => void {
    const seconds = this.#recorder.stopwatch();
    const { id } = generation.plugin;
    const attributes = { [PLUGIN]: id, "holdfast.drain.kind": kind };
    const span = this.#recorder.tracer.startSpan(
      `drain ${id}`,
      { attributes: { ...attributes, ...spanAttributesOf([generation]) } },
      this.#loading.get(id),
    );
    return (drained) => {
      const outcome = { [OUTCOME]: drained ? "drained" : "timeout" };
      span.setAttributes(outcome).end();
      this.#drains.record(seconds(), { ...attributes, ...outcome });
    };
  }
}
