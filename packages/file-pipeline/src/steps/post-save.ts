import { copyJson, isHoldfastError, messageOf } from "@holdfast/registry-core";
import { originOf } from "../definitions/register.js";
import type { InstanceCall } from "../instances-port.js";
import type { PostSaveInput, PostSaveStepResult } from "../types/plugins.js";
import { CallScope } from "./call-scope.js";
import type { Environment } from "./environment.js";
import { assertFits, checkedResult, nextDisposition } from "./post-save-results.js";
import { storedContent } from "./storage.js";
import type { PostSaveOutcome, PostSaveRun, Request } from "./types.js";

const INVALID_RESULT = ["PLUGIN_RESULT", "PROCESSING_RESULT_INVALID"];

export async function runPostSave(
  env: Environment,
  run: PostSaveRun,
  request: Request,
): Promise<PostSaveOutcome> {
  const { record, publicPath, url, organization: owner } = run;
  const content = storedContent(env, run.stored, run.metadata, request);
  const data = env.instances.createData().writer;

  /** Changes nothing, so the result of a cancelled step is lost whole. */
  async function execute(
    call: InstanceCall,
    { id: stepId, operationId }: PostSaveRun["steps"][number],
    before: PostSaveOutcome,
  ): Promise<PostSaveOutcome> {
    const organization = { ...record.organization, ...before.organization };
    const returned = await CallScope.run(env, call, content, (scope) => {
      const input: PostSaveInput = {
        operationId,
        record: copyJson({ ...record, organization }),
        file: scope.input(),
        publicPath,
        url,
        currentDisposition: before.disposition,
        previousResults: copyJson(before.results),
      };
      const context = { data, organization: scope.organizationWriter(owner.service) };
      return scope.invoke("execute", input, context);
    });

    const { result, lists } = await checkedResult(call, returned, owner);
    const { type } = call.instance;
    const accepted: PostSaveStepResult = {
      ...result,
      stepId,
      pluginId: originOf(type)?.definitionId ?? type.pluginId,
      pluginVersion: type.version,
      completedAt: env.clock.now(),
    };
    const results = [...before.results, accepted];
    assertFits(call, results);
    return {
      results,
      disposition: nextDisposition(before.disposition, result.disposition),
      organization: { ...before.organization, ...lists },
    };
  }

  let outcome: PostSaveOutcome = { results: [], disposition: "pass", organization: {} };
  for (const step of run.steps) {
    const before = outcome;
    try {
      outcome = await env.call(step.instance, "post_save", "post-save step", request, (call) =>
        execute(call, step, before),
      );
    } catch (error) {
      outcome = { ...before, failure: { stepId: step.id, ...failureOf(error) } };
      break;
    }
  }
  await content.release();
  return outcome;
}

function failureOf(error: unknown): { code: string; message: string; retryable: boolean } {
  if (!isHoldfastError(error)) {
    return { code: "FAILED", message: messageOf(error), retryable: true };
  }
  const { code, message, details } = error;
  const isFinal = INVALID_RESULT.includes(code) || (details?.pluginError && !error.retryable);
  return { code, message, retryable: !isFinal };
}
