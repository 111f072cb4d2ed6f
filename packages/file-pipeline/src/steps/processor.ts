import { HoldfastError, isHoldfastError } from "@holdfast/registry-core";
import type { InstanceCall, RunData } from "../instances-port.js";
import type { Content } from "../io/content.js";
import type { Metadata, Output } from "../types/plugins.js";
import { CallScope } from "./call-scope.js";
import type { Environment } from "./environment.js";
import { blame, mistake, verdict } from "./errors.js";
import { membersOf } from "./results.js";
import type { PlannedStep, Request } from "./types.js";

/** What differs between the upload and the access stage. */
export interface ProcessorRun {
  readonly stage: "upload" | "access";
  readonly content: Content;
  readonly data: RunData;
  readonly maxOutputBytes: number;
  /** The stage's own members of a method's input and context. */
  lend(scope: CallScope, method: "check" | "process"): { input: object; context?: object };
}

const MALFORMED = "PROCESSING_RESULT_INVALID";

/** Checks and then processes on one runtime. Gives the result's `organization`, unchecked. */
export async function runStep(
  env: Environment,
  run: ProcessorRun,
  step: PlannedStep,
  request: Request,
): Promise<unknown> {
  const { stage, content, data } = run;
  const { maxDimension, maxPixels } = env.limits();

  function invoke(scope: CallScope, method: "check" | "process"): Promise<unknown> {
    const lent = run.lend(scope, method);
    const input = {
      ...lent.input,
      params: { ...step.params },
      limits: { maxDimension, maxPixels },
    };
    if (method === "check") {
      return scope.invoke(method, input, { ...lent.context, data: data.reader });
    }
    const createOutput = (): Promise<Output> => scope.createOutput(run.maxOutputBytes);
    return scope.invoke(method, { ...input, createOutput }, { ...lent.context, data: data.writer });
  }

  async function process(call: InstanceCall, scope: CallScope): Promise<unknown> {
    const { status, reason, output, organization } = membersOf(await invoke(scope, "process"));
    if (stage === "access" && organization !== undefined) {
      throw mistake(call, MALFORMED, "returned organization from an access step");
    }
    if (status === "reject" && typeof reason === "string") {
      throw verdict(call, "REJECTED", reason || `The step "${step.id}" rejected the file.`);
    }
    if (status === "replace") {
      const { file, metadata } = scope.take(output);
      const problem = replacementProblem(call, content.metadata, metadata, maxDimension);
      // Also a file that is refused goes to the run, which removes it.
      await content.replace(file, metadata);
      if (problem) throw problem;
    } else if (status !== "pass") {
      throw mistake(call, MALFORMED, 'must return "pass", "replace", or "reject" with a reason');
    }
    return organization;
  }

  try {
    return await env.call(step.instance, stage, `${stage} step`, request, async (call) => {
      const checked = await CallScope.run(env, call, content, (scope) => invoke(scope, "check"));
      if (!applies(call, step, checked)) return undefined;
      return env.inTurn(call, () =>
        CallScope.run(env, call, content, (scope) => process(call, scope)),
      );
    });
  } catch (error) {
    if (!isHoldfastError(error, "PLUGIN_INVALID_INPUT")) throw error;
    const { problem, pluginId, details } = error;
    throw new HoldfastError("INVALID_PARAMS", problem, { pluginId, details });
  }
}

function applies(call: InstanceCall, step: PlannedStep, checked: unknown): boolean {
  const { status, reason = "" } = membersOf(checked);
  if (status === "applicable" || status === "noop") return status === "applicable";
  if (status !== "unsupported" || typeof reason !== "string") {
    throw mistake(
      call,
      MALFORMED,
      'must answer check() with "applicable", "noop" or "unsupported"',
    );
  }
  if (step.onNotApplicable === "skip") return false;
  throw verdict(call, "UNSUPPORTED", reason || `The step "${step.id}" does not support this file.`);
}

function replacementProblem(
  call: InstanceCall,
  before: Metadata,
  { mimeType, width, height }: Metadata,
  maxDimension: number,
): HoldfastError | undefined {
  if (width === null || height === null) {
    // An image may become a film or a PDF. Bytes of no known format are a failed encoding.
    const isKnown = mimeType !== null && !mimeType.startsWith("text/");
    if (before.width === null || isKnown) return undefined;
    return mistake(call, "INVALID_IMAGE", "replaced an image with content that cannot be decoded");
  }
  if (Math.max(width, height) <= maxDimension) return undefined;
  const problem = `The result is ${width} by ${height} pixels, and a side may have ${maxDimension}.`;
  return new HoldfastError("INVALID_PARAMS", problem, {
    ...blame(call),
    remedy: "Ask for a smaller one, or raise files.limits.maxDimension.",
  });
}
