import {
  type HostConfig,
  type JsonSchema,
  messageOf,
  type Registry,
  valueAt,
} from "@holdfast/registry-core";
import { canServe, type HostOptions } from "./options.js";

/** A collector that is down must not hold up a restart. */
const FLUSH_MS = 5000;

export const TELEMETRY_SCHEMA: JsonSchema = {
  type: "object",
  additionalProperties: false,
  properties: {
    enabled: { type: "boolean", description: "Sends spans and metrics to the OpenTelemetry SDK." },
  },
};

/** Gives the flush that closing ends with, which never rejects. */
export async function startTelemetry(
  options: HostOptions,
  config: HostConfig,
  registry: Registry,
): Promise<(() => Promise<void>) | undefined> {
  if (valueAt(config, "telemetry.enabled") !== true || !canServe(options)) return undefined;
  const { instrument } = await import("@holdfast/telemetry");
  const telemetry = instrument(registry);
  if (!telemetry.hasSdk) {
    telemetry.stop();
    registry.logger.warn(
      "telemetry.enabled has no effect: no OpenTelemetry SDK with API 1.9 or later is registered. " +
        "Start one first, as with NODE_OPTIONS=--import=./otel.mjs.",
    );
    return undefined;
  }

  return async () => {
    let cancel = (): void => {};
    const timeUp = new Promise((_, reject) => {
      cancel = registry.clock.after(FLUSH_MS, () => reject(new Error("it took too long.")));
    });
    try {
      await Promise.race([telemetry.flush(), timeUp]);
    } catch (error) {
      registry.logger.warn(`The last spans and metrics were not exported: ${messageOf(error)}`);
    } finally {
      cancel();
    }
  };
}
