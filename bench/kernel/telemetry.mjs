import assert from "node:assert/strict";
import { context, propagation, trace } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { instrument } from "../../packages/telemetry/dist/index.js";
import { EVENTS, hookRegistry, slots } from "./hooks.mjs";
import { nanosecondsEach } from "./rounds.mjs";

/** Every span is sampled and every duration kept, but nothing is exported. */
export async function telemetryRow() {
  let spans = 0;
  const counter = { onStart() {}, onEnd: () => spans++ };
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [counter] });
  const meterProvider = new MeterProvider({ readers: [new MetricReader()] });
  const [on, off] = [await withOneHandler(), await withOneHandler()];
  instrument(on, { tracerProvider, meterProvider });

  // The SDK's context manager slows every promise of the process, so it is on for one side only.
  const withContext = async (count) => {
    tracerProvider.register();
    await calling(on, count);
    for (const api of [context, propagation, trace]) api.disable();
  };
  const [ours, peer] = await nanosecondsEach(withContext, (count) => calling(off, count));
  assert(spans > 0);
  await Promise.all([on.close(), off.close()]);
  return {
    work: "a call of one async handler, with a span and a duration",
    unit: "ns",
    peerName: "telemetry off",
    ours,
    peer,
    ratio: `${(ours / peer).toFixed(1)} times as long`,
  };
}

async function withOneHandler() {
  const registry = hookRegistry();
  await registry.load({ id: "plugin", register: (api) => api.on(EVENTS[0], async () => {}) });
  return registry;
}

async function calling(registry, count) {
  const slot = slots.get(EVENTS[0]);
  for (let done = 0; done < count; done++) {
    await registry.chain(slot, { label: "event" }, (entry) => entry.value());
  }
}
