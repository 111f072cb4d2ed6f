import { randomUUID } from "node:crypto";
import { isHoldfastError, type Job } from "@holdfast/registry-core";
import { withDeadline } from "../catalog/deadline.js";
import { addressOf, editFile } from "../catalog/files.js";
import { digest, keys } from "../catalog/keys.js";
import type { Parts } from "../catalog/parts.js";
import { stepId } from "../catalog/pipelines.js";
import { type FileRecord, valueOf, whereIs } from "../catalog/records.js";
import { idsOf, organizationOf } from "../organization/for-plugins.js";
import { liveLists } from "../organization/lists.js";
import type { PostSaveOutcome } from "../steps/types.js";
import type { Processing, StepResultView } from "../types/wire.js";

const MOST_ATTEMPTS = 5;

/** A step that kills the process must not do so for ever. */
const CUT_OFF: PostSaveOutcome = {
  results: [],
  disposition: "pass",
  organization: {},
  failure: {
    stepId: "",
    code: "INTERRUPTED",
    message: "The host died during the last attempt.",
    retryable: false,
  },
};

/** One attempt at a file's post-save steps. */
export async function runPostSave(
  parts: Parts,
  job: Job,
): Promise<{ retryInMs: number } | undefined> {
  const { runId } = job.payload as { runId: string };
  const leave = parts.readers.enter(job.id);
  let file: FileRecord;
  let outcome: PostSaveOutcome;
  try {
    const record = await parts.store.get(keys.file(job.id));
    if (!record) return undefined;
    file = valueOf(record);
    if (!isWaiting(file, runId)) return undefined;
    outcome = job.attempt > MOST_ATTEMPTS ? CUT_OFF : await attempt(parts, file, job.signal);
  } finally {
    leave();
  }
  // A shutdown is no failure of the steps. A verdict that they have reached is kept all the same.
  if (outcome.failure && outcome.disposition === "pass") {
    if (job.signal.aborted) throw job.signal.reason;
    if (parts.registry.closing) return { retryInMs: 0 };
  }

  const processing = processingAfter(outcome, Math.min(job.attempt, MOST_ATTEMPTS));
  try {
    await editFile(parts, file.ownerId, file.id, (latest) =>
      isWaiting(latest, runId) ? withOutcome(latest, outcome, processing) : latest,
    );
  } catch (error) {
    if (isHoldfastError(error, "NOT_FOUND")) return undefined;
    throw error;
  }
  if (processing.error) {
    parts.registry.logger.warn(`Post-save of file ${file.id} failed: ${processing.error.message}`);
  }
  return processing.status === "retrying" ? { retryInMs: 2 ** job.attempt * 1000 } : undefined;
}

function isWaiting(file: FileRecord, runId: string): boolean {
  return file.runId === runId && ["pending", "retrying"].includes(file.processing.status);
}

async function attempt(
  parts: Parts,
  file: FileRecord,
  stop: AbortSignal,
): Promise<PostSaveOutcome> {
  const { store, engine } = parts;
  const { id, createdAt, origin, ownerId, metadata } = file;
  const { pipeline } = await parts.pipelines.current();
  const { named } = await liveLists(store, ownerId, file);
  const run = {
    stored: whereIs(file),
    metadata,
    record: { id, createdAt, origin, ownerId, organization: named },
    ...addressOf(parts, file.logicalKey),
    steps: pipeline.postSave.map((step) => ({
      id: stepId(step),
      instance: step.instance,
      operationId: `${file.runId}.${digest(stepId(step)).slice(0, 12)}`,
    })),
    organization: organizationOf(store, ownerId),
  };
  return withDeadline(parts.registry.clock, stop, (signal) =>
    engine.runPostSave(run, { requestId: randomUUID(), signal }),
  );
}

function processingAfter(outcome: PostSaveOutcome, attempts: number): Processing {
  const { failure, disposition } = outcome;
  const results = outcome.results as StepResultView[];
  if (!failure) return { status: "done", attempts, results };
  const retries = failure.retryable && disposition === "pass" && attempts < MOST_ATTEMPTS;
  const error = { code: failure.code, message: failure.message };
  return { status: retries ? "retrying" : "failed", attempts, results, error };
}

function withOutcome(
  file: FileRecord,
  { disposition, organization, failure }: PostSaveOutcome,
  processing: Processing,
): FileRecord | "delete" {
  if (disposition === "delete") return "delete";
  // Only a run that reached its end may lift a block.
  const blocked = disposition === "block" || (file.blocked && failure !== undefined);
  return { ...file, ...idsOf(organization), blocked, processing };
}
