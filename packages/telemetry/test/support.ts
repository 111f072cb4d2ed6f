import {
  type DataPoint,
  type Histogram,
  MeterProvider,
  MetricReader,
} from "@opentelemetry/sdk-metrics";
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-node";
import type { RegistryOptions } from "@holdfast/registry-core";
import { instrument } from "@holdfast/telemetry";
import { expect } from "vitest";
import { testHost } from "../../registry-core/test/host.js";

// For its context manager and propagator, which are global.
new NodeTracerProvider().register();

class OnDemand extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

/** The core's test host, with an SDK of its own that keeps everything in memory. */
export function observedHost(options: Partial<RegistryOptions> = {}) {
  const host = testHost(options);
  const exporter = new InMemorySpanExporter();
  const reader = new OnDemand();
  const tracerProvider = new NodeTracerProvider({
    spanProcessors: [new SimpleSpanProcessor(exporter)],
  });
  const meterProvider = new MeterProvider({ readers: [reader] });
  const telemetry = instrument(host.registry, { tracerProvider, meterProvider });
  const spans = () => exporter.getFinishedSpans();

  function span(name: string) {
    const found = spans().filter((it) => it.name === name);
    expect(found).toHaveLength(1);
    return found[0];
  }

  /** One row for each series: its attributes, with a histogram's count and sum or else its value. */
  async function series(name: string) {
    const { resourceMetrics } = await reader.collect();
    const all = resourceMetrics.scopeMetrics.flatMap(({ metrics }) => metrics);
    const points: DataPoint<number | Histogram>[] =
      all.find(({ descriptor }) => descriptor.name === name)?.dataPoints ?? [];
    return points.map(({ attributes, value }): Record<string, unknown> => ({
      ...attributes,
      ...(typeof value === "number" ? { value } : { count: value.count, sum: value.sum }),
    }));
  }

  function parentOf(name: string) {
    const id = span(name).parentSpanContext?.spanId;
    return spans().find((it) => it.spanContext().spanId === id)?.name ?? id;
  }

  return {
    ...host,
    telemetry,
    tracer: tracerProvider.getTracer("test"),
    spans,
    span,
    series,
    parentOf,
  };
}
