import {
  deferred,
  type Hold,
  HoldfastError,
  mediaPort,
  oneAtATime,
  redactJson,
  type Registry,
  withHold,
} from "@holdfast/registry-core";
import { isStoreOutage, outlastOutage, type Patience } from "@holdfast/registry-core/store-retry";
import { attemptsOf } from "../generation/index.js";
import type { MediaTask } from "../task-types.js";
import type { LinkedAsset, MediaProgress, OutcomeBase } from "../types/common.js";
import { logFailure, safeMessage } from "./failures.js";
import { TASK_LIMITS } from "./limits.js";
import { beginSaving, ended, type TaskRecord } from "./records.js";
import { type Batch, deleteFiles, idsOf, saveBatch } from "./saving.js";
import type { TaskStore } from "./task-store.js";

export const BY_OPERATOR = "It was cancelled.";

export type Candidate = Required<Pick<MediaTask, "provider" | "model" | "chosenAs" | "attempts">>;

/** Gives `undefined` to change nothing. */
type Edit = (record: TaskRecord) => TaskRecord | undefined;

export interface JobControl {
  readonly hold: Hold;
  readonly signal: AbortSignal;
  readonly onCandidate: (candidate: Candidate) => void;
  readonly onProgress: (progress: MediaProgress) => void;
}

/** Makes the media. It must settle as soon as the signal aborts, and track what still runs. */
export type Job = (
  control: JobControl,
) => Promise<{ outcome: OutcomeBase; assets: readonly LinkedAsset[] }>;

/** A task in the host that runs it, from its admission until its hold is released. */
export class RunningTask {
  readonly #registry: Registry;
  readonly #store: TaskStore;
  readonly #patience: Patience;
  #record: TaskRecord;
  readonly #controller = new AbortController();
  readonly #recorded = deferred();
  readonly #inTurn = oneAtATime();
  #unwritten: Partial<TaskRecord> | undefined;
  #cancelFlush: (() => void) | undefined;
  #isOver = false;

  constructor(registry: Registry, store: TaskStore, patience: Patience, record: TaskRecord) {
    this.#registry = registry;
    this.#store = store;
    this.#patience = patience;
    this.#record = record;
  }

  /** Resolves when the end is recorded, which a provider that ignores its signal does not delay. */
  get recorded(): Promise<void> {
    return this.#recorded.promise;
  }

  cancel(why: string): Promise<void> {
    this.#controller.abort(new HoldfastError("CANCELLED", why));
    return this.recorded;
  }

  /** For a task that turned out not to be admitted. */
  discard(): void {
    this.#recorded.resolve();
  }

  /** Releases `hold` after the job, the saving and any rollback. Rejects if any of that failed. */
  async run(hold: Hold, job: Job, filename: string | undefined): Promise<TaskRecord> {
    let failure: unknown;
    try {
      await withHold(hold, () =>
        this.#makeAndRecord(hold, job, filename).catch((error: unknown) => {
          failure = error;
          throw error;
        }),
      );
      return this.#record;
    } catch (error) {
      // A disposal failed. The status stays, since it tells of the making alone.
      if (error !== failure) {
        const cleanup = `Cleaning up failed: ${safeMessage(this.#registry, error)}`;
        await this.#write((record) => ({ ...record, error: cleanup })).catch(this.#logFailure);
      }
      throw error;
    }
  }

  async #makeAndRecord(hold: Hold, job: Job, filename: string | undefined): Promise<void> {
    const { signal } = this.#controller;
    const { taskId, kind } = this.#record;
    const unwatch = this.#store.onCancelRequest(taskId, () => void this.cancel(BY_OPERATOR));
    try {
      signal.throwIfAborted();
      const { outcome, assets } = await job({
        hold,
        signal,
        onCandidate: (candidate) => this.#report({ ...candidate, progress: {} }),
        onProgress: (progress) => this.#report({ progress: shortened(progress) }),
      });
      const facts = this.#safe(factsOf(outcome));
      await this.#saveAndSucceed({ kind, assets, filename, signal }, facts);
    } catch (error) {
      await this.#end(this.#endingOf(error)).catch(this.#logFailure);
      throw error;
    } finally {
      unwatch();
      this.#recorded.resolve();
    }
  }

  async #saveAndSucceed(
    batch: Omit<Batch, "beforeWrite">,
    facts: Partial<TaskRecord>,
  ): Promise<void> {
    const begun: string[] = [];
    const beforeWrite = async (id: string): Promise<void> => {
      await this.#insist((record) => beginSaving(record, id));
      begun.push(id);
    };
    const files = await saveBatch(this.#registry, { ...batch, beforeWrite });
    const takeBack = (): Promise<void> => deleteFiles(this.#registry.port(mediaPort), idsOf(files));

    // A host that took this one for dead may have abandoned some.
    const hasAll = ({ saving }: TaskRecord): boolean => begun.every((id) => saving?.includes(id));
    const stored = await this.#end({ ...facts, status: "succeeded", files }, hasAll).catch(
      async (error: unknown) => {
        // After an outage the record may be there, and must not lose its files.
        if (!isStoreOutage(error)) await takeBack();
        throw error;
      },
    );
    if (stored?.status === "succeeded") return;
    await takeBack();
    if (!stored) throw new HoldfastError("CANCELLED", "The task was deleted.");
    await this.#saveAndSucceed(batch, facts);
  }

  #endingOf(error: unknown): Partial<TaskRecord> {
    const { aborted, reason } = this.#controller.signal;
    const attempts = attemptsOf(error);
    return {
      ...(attempts.length > 0 && this.#safe({ attempts })),
      status: aborted ? "cancelled" : "failed",
      error: safeMessage(this.#registry, aborted ? reason : error),
    };
  }

  #end(
    ending: Partial<TaskRecord>,
    mayEnd?: (record: TaskRecord) => boolean,
  ): Promise<TaskRecord | undefined> {
    this.#isOver = true;
    this.#cancelFlush?.();
    const now = this.#registry.clock.now();
    const end = ({ error: _error, ...record }: TaskRecord): TaskRecord =>
      ended({ ...record, ...this.#unwritten }, ending, now);
    return this.#insist((record) => (mayEnd?.(record) === false ? undefined : end(record)));
  }

  #insist(edit: Edit): Promise<TaskRecord | undefined> {
    return outlastOutage(this.#patience, () => this.#write(edit));
  }

  /** The first report is written at once, and later ones at intervals. */
  #report(facts: Partial<TaskRecord>): void {
    if (this.#isOver) return;
    this.#unwritten = { ...this.#unwritten, ...this.#safe(facts) };
    if (!this.#cancelFlush) this.#flush();
  }

  #flush(): void {
    const facts = this.#unwritten;
    this.#unwritten = undefined;
    this.#cancelFlush =
      facts && this.#registry.clock.after(TASK_LIMITS.progressMs, () => this.#flush());
    if (facts) this.#write((record) => ({ ...record, ...facts })).catch(this.#logFailure);
  }

  async #write(edit: Edit): Promise<TaskRecord | undefined> {
    const written = await this.#inTurn(() => this.#store.change(this.#record.taskId, edit));
    this.#record = written ?? this.#record;
    return written;
  }

  #safe(facts: Partial<TaskRecord>): Partial<TaskRecord> {
    return redactJson(facts, this.#registry.secrets);
  }

  readonly #logFailure = (error: unknown): void =>
    logFailure(this.#registry, `Recording media task ${this.#record.taskId}`)(error);
}

function shortened({ message, ...progress }: MediaProgress): MediaProgress {
  return message
    ? { ...progress, message: message.slice(0, TASK_LIMITS.progressLength) }
    : progress;
}

function factsOf(outcome: OutcomeBase): Partial<TaskRecord> {
  const { provider, model, chosenAs, attempts, ignoredOverrides, normalization } = outcome;
  const facts = { provider, model, chosenAs, attempts, ignoredOverrides };
  return normalization ? { ...facts, normalization } : facts;
}
