import {
  type Attributes,
  type Context,
  context,
  propagation,
  SpanKind,
  trace,
} from "@opentelemetry/api";
import type { Around, CallOptions, Observer } from "@holdfast/registry-core";
import { LABEL, PLUGIN, spanAttributesOf } from "./attributes.js";
import type { Recorder } from "./recorder.js";

export function observeCalls(recorder: Recorder): Observer["call"] {
  const durations = recorder.durations(
    "holdfast.call.duration",
    "From a call's arrival to its answer, with any time that it was parked.",
  );

  return async (selection, options, proceed) => {
    const seconds = recorder.stopwatch();
    const label = recorder.vocabulary.label(
      options.publicLabel ?? selection.publicLabel ?? options.label,
    );
    const remote = remoteParentOf(options);
    const parent = remote ?? context.active();
    const kind = remote ? SpanKind.SERVER : SpanKind.INTERNAL;
    const span = recorder.tracer.startSpan(label, { kind, attributes: { [LABEL]: label } }, parent);

    let { generations } = selection;
    // A parked call is woken by a reload, whose context is not the caller's.
    const around: Around = (picked, start) => {
      generations = picked.generations;
      return context.with(trace.setSpan(parent, span), start);
    };

    let attributes: Attributes = { [LABEL]: label };
    try {
      return await proceed(around);
    } catch (error) {
      attributes = { ...attributes, ...recorder.fail(span, error) };
      throw error;
    } finally {
      span.setAttributes(spanAttributesOf(generations)).end();
      const took = seconds();
      if (generations.length === 0) durations.record(took, attributes);
      for (const { plugin } of generations) {
        durations.record(took, { ...attributes, [PLUGIN]: plugin.id });
      }
    }
  };
}

/** An active span wins: it is from HTTP instrumentation, which has read the headers already. */
function remoteParentOf({ headers }: CallOptions): Context | undefined {
  if (!headers || trace.getActiveSpan()) return undefined;
  return propagation.extract(context.active(), headers);
}
