import {
  type Histogram,
  type Meter,
  type Span,
  SpanStatusCode,
  type Tracer,
} from "@opentelemetry/api";
import type { Registry } from "@holdfast/registry-core";
import { ERROR_TYPE, Vocabulary } from "./attributes.js";

// An SDK's default buckets are for milliseconds.
const BUCKET_SECONDS = [
  0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300,
];

/** What the observers of calls, loads and drains share. */
export class Recorder {
  readonly registry: Registry;
  readonly tracer: Tracer;
  readonly vocabulary: Vocabulary;
  readonly #meter: Meter;

  constructor(registry: Registry, tracer: Tracer, meter: Meter) {
    this.registry = registry;
    this.tracer = tracer;
    this.vocabulary = new Vocabulary(registry.secrets);
    this.#meter = meter;
  }

  durations(name: string, description: string): Histogram {
    const advice = { explicitBucketBoundaries: BUCKET_SECONDS };
    return this.#meter.createHistogram(name, { description, unit: "s", advice });
  }

  /** Gives a function that tells the seconds since now. */
  stopwatch(): () => number {
    const { clock } = this.registry;
    const since = clock.elapsed();
    return () => (clock.elapsed() - since) / 1000;
  }

  /** Marks the span as failed, and gives the attribute that says how. */
  fail(span: Span, error: unknown): { [ERROR_TYPE]: string } {
    const failure = { [ERROR_TYPE]: this.vocabulary.errorType(error) };
    span.setAttributes(failure).setStatus({ code: SpanStatusCode.ERROR });
    return failure;
  }
}
