import type { Caller, Hold, Registry } from "@holdfast/registry-core";
import { nothing } from "../step.js";
import type { ImagesDescriptionRequest, PreparedModelRuntime } from "../types/understanding.js";
import { LABEL, labelOf } from "./phases.js";
import { modelRuntimesPort } from "./ports.js";

/**
 * A hold on the plugins of the request's runtime, or of one prepared for it. The hold outlasts
 * the runtime's release. A raw runtime has no `run`, so nothing of it is held.
 */
export async function holdRuntime(
  registry: Registry,
  request: ImagesDescriptionRequest,
  caller: Caller | undefined,
): Promise<Hold> {
  const { provider, model: id, preparedModelRuntime: given } = request;
  const label = labelOf(request);
  const holdOf = (runtime: Pick<PreparedModelRuntime, "run">): Promise<Hold> =>
    runtime.run({ label, publicLabel: LABEL, caller }, (_plugins, call) => call.hold.extend(label));
  if (typeof given?.run === "function") return holdOf(given);

  const runtimes = given ? undefined : registry.findPort(modelRuntimesPort);
  if (!runtimes) return holdOf({ run: (options, work) => registry.run(nothing, options, work) });
  const own = await runtimes.prepare({ provider, id });
  try {
    return await holdOf(own);
  } finally {
    // A failed disposal is reported as its plugin's diagnostic.
    own.release().catch(() => {});
  }
}

/** Work that nobody waits for must not block a handover. */
export function toBackgroundOnAbort(hold: Hold, signal: AbortSignal): void {
  if (signal.aborted) hold.moveToBackground();
  else signal.addEventListener("abort", () => hold.moveToBackground());
}
