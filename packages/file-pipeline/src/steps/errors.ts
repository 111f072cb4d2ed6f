import { HoldfastError, type ErrorOptions } from "@holdfast/registry-core";
import type { InstanceCall } from "../instances-port.js";

const MAX_REASON_LENGTH = 500;

export function blame({ instance }: InstanceCall): ErrorOptions {
  return { pluginId: instance.type.pluginId, details: { instanceId: instance.id } };
}

/** A plugin's mistake. `problem` follows the instance's name, as in "returned no output". */
export function mistake(call: InstanceCall, code: string, problem: string): HoldfastError {
  const { id, type } = call.instance;
  return new HoldfastError(code, call.mask(`The instance "${id}" of ${type.id} ${problem}.`), {
    ...blame(call),
    remedy: "Tell the plugin's author.",
  });
}

/** A plugin's verdict on a file, in its own words. */
export function verdict(call: InstanceCall, code: string, words: string): HoldfastError {
  const reason = call.mask(words).slice(0, MAX_REASON_LENGTH);
  const { pluginId, details } = blame(call);
  return new HoldfastError(code, reason, { pluginId, details: { ...details, reason } });
}

export function cancelled(cause: unknown): HoldfastError {
  return new HoldfastError("CANCELLED", "The request was cancelled.", { cause });
}
