import { randomUUID } from "node:crypto";
import { type Call, HoldfastError } from "@holdfast/registry-core";
import { infoOf } from "../runtimes/info.js";
import type { LiveInstance, RuntimeObject } from "../runtimes/live-instance.js";
import type { InstanceCall, InstanceRunOptions } from "../types/port.js";
import { logEvent, mapError } from "./reporting.js";

export function instanceCall(
  live: LiveInstance,
  runtime: RuntimeObject,
  call: Call,
  options: InstanceRunOptions,
): InstanceCall {
  const { spec, type, speaker } = live;
  const { masker, pluginId } = speaker;
  const { requestId = randomUUID() } = options;
  const signal = signalOf(call, options);
  const log = (event: string): void =>
    logEvent(type.scope.logger.info, masker, event, { requestId });

  return {
    instance: { ...infoOf(spec, type), type: type.info },
    runtime,
    hold: call.hold,
    signal,
    async invoke(method, input, extras) {
      const run = runtime[method];
      if (typeof run !== "function") {
        const problem = `The instance "${spec.id}" has no method ${method}().`;
        throw new HoldfastError("PLUGIN_UNSUPPORTED", problem, { pluginId });
      }
      try {
        return (await run.call(runtime, input, { signal, requestId, log, ...extras })) as unknown;
      } catch (error) {
        throw mapError(speaker, error);
      }
    },
    retain(label) {
      const hold = call.hold.extend(label, { background: true });
      const done = live.use();
      return () => {
        done();
        void hold.release();
      };
    },
    mapError: (error) => mapError(speaker, error),
    mask: (value) => masker.mask(value),
    assertNoSecret(value, what) {
      if (JSON.stringify(masker.mask(value)) === JSON.stringify(value)) return;
      const problem = `The ${what} from the instance "${spec.id}" holds a credential.`;
      const remedy = "The plugin must read credentials from its secrets when it needs them.";
      throw new HoldfastError("SECRET_EXPOSED", problem, { pluginId, remedy });
    },
  };
}

/** The call's own signal stops following the caller's once it is answered, but a stream goes on. */
function signalOf(call: Call, { signal, timeoutMs }: InstanceRunOptions): AbortSignal {
  if (!signal) return call.signal;
  return timeoutMs === undefined ? signal : AbortSignal.any([signal, call.signal]);
}
