import {
  type MeterProvider,
  metrics,
  type ProxyTracerProvider,
  trace,
  type TracerProvider,
} from "@opentelemetry/api";
import type { Registry } from "@holdfast/registry-core";
import { observeCalls } from "./calls.js";
import { observeHolds } from "./holds.js";
import { Lifecycle } from "./lifecycle.js";
import { Recorder } from "./recorder.js";

const SCOPE = "@holdfast/telemetry";

export interface TelemetryOptions {
  /** By default, the global one. */
  tracerProvider?: TracerProvider | undefined;
  /** By default, the global one, which must be registered before `instrument` is called. */
  meterProvider?: MeterProvider | undefined;
}

export interface Telemetry {
  /** False if neither provider is an SDK's, so that all that is recorded is dropped. */
  readonly hasSdk: boolean;
  /** Has the SDK export what it has gathered. It rejects if the SDK does. */
  flush(): Promise<void>;
  /** Records no further calls, loads or holds. It leaves the SDK running. */
  stop(): void;
}

/** What an SDK's providers have, and the API's do not. */
interface Flushable {
  forceFlush(): Promise<void>;
}

/** Makes spans and metrics of a registry's calls, loads, drains and holds. */
export function instrument(registry: Registry, options: TelemetryOptions = {}): Telemetry {
  const { tracerProvider = trace.getTracerProvider(), meterProvider = metrics.getMeterProvider() } =
    options;
  const meter = meterProvider.getMeter(SCOPE);
  const recorder = new Recorder(registry, tracerProvider.getTracer(SCOPE), meter);
  const lifecycle = new Lifecycle(recorder);
  const stopCounting = observeHolds(registry, meter);
  registry.observe({
    call: observeCalls(recorder),
    load: (pluginId, proceed) => lifecycle.load(pluginId, proceed),
    drain: (generation) => lifecycle.drain(generation),
  });

  const sdks = (): Flushable[] => [behindProxy(tracerProvider), meterProvider].filter(isFlushable);
  return {
    get hasSdk() {
      return sdks().length > 0;
    },
    async flush() {
      // One that fails must not cut the other short.
      const outcomes = await Promise.allSettled(sdks().map((sdk) => sdk.forceFlush()));
      for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    },
    stop() {
      registry.observe(undefined);
      lifecycle.stop();
      stopCounting();
    },
  };
}

/** Not by `instanceof`: the global provider may come from another copy of the API. */
function behindProxy(provider: TracerProvider): TracerProvider {
  return (provider as Partial<ProxyTracerProvider>).getDelegate?.() ?? provider;
}

function isFlushable<T extends object>(provider: T): provider is T & Flushable {
  return typeof (provider as Partial<Flushable>).forceFlush === "function";
}
