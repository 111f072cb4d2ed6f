import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import {
  type Hold,
  HoldfastError,
  type JobWorker,
  mediaPort,
  type Registry,
  storePort,
} from "@holdfast/registry-core";
import type { StoreLease } from "@holdfast/registry-core/store-lease";
import { outlastOutage, type Patience } from "@holdfast/registry-core/store-retry";
import type { MediaKind } from "../task-types.js";
import { deliver } from "./delivery.js";
import { invalidRequest, logFailure } from "./failures.js";
import { TASK_LIMITS } from "./limits.js";
import { abandonFiles, ended, isOpen, type TaskRecord } from "./records.js";
import { deleteAbandoned, keepTending, workOnRecovery } from "./recovery.js";
import { BY_OPERATOR, type Job, RunningTask } from "./running-task.js";
import { deleteFiles, idsOf } from "./saving.js";
import { sessionWakerPort } from "./session-port.js";
import { type TaskQuery, TaskStore } from "./task-store.js";

export interface NewTask {
  kind: MediaKind;
  prompt: string;
  filename: string | undefined;
  /** The session to wake, and the digest by which a repeat of its request is known. */
  session: { key: string; digest: string } | undefined;
  job: Job;
}

export type Admission =
  | { repeated: TaskRecord }
  | {
      admitted: TaskRecord;
      /** Settles after the hold's release, and rejects with what went wrong. */
      finished: Promise<TaskRecord>;
      cancel: (why: string) => void;
    };

/** The media tasks of one host, and its view of those that share its store. */
export class Tasks {
  readonly #registry: Registry;
  readonly #store: TaskStore;
  readonly #running = new Map<string, RunningTask>();
  /** Each is held from before its task is stored until its session has been told. */
  readonly #leases = new Map<string, StoreLease>();
  /** Work on the store that nobody else waits for. */
  readonly #chores = new Set<Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #patience: Patience;
  #lastStamp = 0;
  #recovery: JobWorker | undefined;
  #tending: JobWorker | undefined;

  constructor(registry: Registry) {
    this.#registry = registry;
    this.#store = new TaskStore(registry);
    const { signal } = this.#stopping;
    // Every task that waits for the store listens to it.
    setMaxListeners(0, signal);
    this.#patience = { clock: registry.clock, forMs: TASK_LIMITS.outageMs, signal };
  }

  get available(): boolean {
    return !!this.#registry.findPort(storePort) && !!this.#registry.findPort(mediaPort);
  }

  /** Takes over `hold`, and releases it whatever happens. */
  async admit(hold: Hold, task: NewTask): Promise<Admission> {
    const record = this.#newRecord(task);
    const { taskId } = record;
    const running = new RunningTask(this.#registry, this.#store, this.#patience, record);
    let isAdmitted = false;
    try {
      this.#assertRoom();
      this.#running.set(taskId, running);
      if (task.session) await this.#registry.port(sessionWakerPort).open(task.session.key);
      this.#leases.set(taskId, await this.#store.lease(taskId));
      const repeated = await this.#store.add(record, (id) => this.#repeatable(id));
      if (repeated) return { repeated };
      isAdmitted = true;
    } finally {
      if (!isAdmitted) {
        this.#running.delete(taskId);
        await this.#releaseLease(taskId);
        running.discard();
        await hold.release();
      }
    }

    const finished = running.run(hold, task.job, task.filename);
    const wrapUp = (): void => this.#chore(() => this.#wrapUp(taskId));
    void running.recorded.then(() => this.#running.delete(taskId));
    finished.then(wrapUp, wrapUp);
    this.#chore(() => this.#store.prune());
    return { admitted: record, finished, cancel: (why) => void running.cancel(why) };
  }

  async get(taskId: string): Promise<TaskRecord> {
    const record = await this.#store.get(taskId);
    if (record) return this.#checked(record);
    throw invalidRequest("taskId", `There is no media task "${taskId}".`);
  }

  async list(query: TaskQuery): Promise<{ records: TaskRecord[]; cursor: string | undefined }> {
    const { records, cursor } = await this.#store.list(query);
    return { records: await Promise.all(records.map((it) => this.#checked(it))), cursor };
  }

  /** In any host on this store, oldest first. */
  async listRunning(): Promise<TaskRecord[]> {
    const open = await Promise.all((await this.#store.listOpen()).map((it) => this.#checked(it)));
    return open.filter(({ status }) => status === "running");
  }

  /** A task that has ended is left as it is. */
  async cancel(taskId: string): Promise<TaskRecord> {
    const here = this.#running.get(taskId);
    // The read fails at once in an outage, which the task's end would wait out.
    if (here) await Promise.all([here.cancel(BY_OPERATOR), this.#store.get(taskId)]);
    else if ((await this.get(taskId)).status === "running") await this.#store.requestCancel(taskId);
    return this.get(taskId);
  }

  async redeliver(taskId: string): Promise<TaskRecord> {
    const record = await this.#getEnded(taskId);
    if (!record.delivery) throw invalidRequest("taskId", "The task has no session to tell.");
    if (record.delivery.status !== "delivered") await deliver(this.#registry, this.#store, record);
    return this.get(taskId);
  }

  async delete(taskId: string): Promise<void> {
    const record = await this.#getEnded(taskId);
    // The record goes last, so that a failure here can be tried again.
    const { abandoned = [] } = abandonFiles(record);
    await deleteFiles(this.#registry.port(mediaPort), [...idsOf(record.files), ...abandoned]);
    await this.#store.remove(record);
  }

  /** Ends what a crash cut off, tells the sessions that still wait, and keeps doing both. */
  async recover(): Promise<void> {
    const { signal } = this.#stopping;
    if (!this.available || signal.aborted) return;
    const tend = (taskId: string): Promise<boolean> => this.#tend(taskId);
    const open: string[] = [];
    for (const { taskId } of await this.#store.listOpen()) {
      const isDone = await tend(taskId).catch(
        logFailure(this.#registry, "Recovering a media task"),
      );
      if (!isDone) open.push(taskId);
    }
    await this.#tending?.stop();
    if (signal.aborted) return;
    this.#tending = keepTending(this.#registry, open, tend);
    this.#recovery ??= workOnRecovery(this.#registry, tend);
  }

  async ended(): Promise<void> {
    while (this.#running.size > 0) {
      await Promise.all([...this.#running.values()].map(({ recorded }) => recorded));
    }
  }

  /** Cancels what runs. Sessions hear of that from another host, or when one next starts. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    const running = [...this.#running.values()];
    await Promise.all(running.map((task) => task.cancel("The host was shut down.")));
    await Promise.all([...this.#chores, this.#recovery?.stop(), this.#tending?.stop()]);
    await Promise.all([...this.#leases.keys()].map((taskId) => this.#releaseLease(taskId)));
  }

  #assertRoom(): void {
    if (this.#registry.closing) {
      throw new HoldfastError("HOST_CLOSING", "The host is shutting down.", { retryable: true });
    }
    if (this.#running.size < TASK_LIMITS.running) return;
    throw new HoldfastError("MEDIA_BUSY", `${this.#running.size} media tasks are running.`, {
      retryable: true,
      remedy: "Try again when one has ended, or cancel one.",
    });
  }

  /** The record as it truly stands: one that no living host runs is ended here. */
  async #checked(record: TaskRecord): Promise<TaskRecord> {
    const { taskId, status } = record;
    if (status !== "running" || (await this.#hasHost(taskId))) return record;
    const after = await this.#interrupt(taskId);
    if (after?.status === "interrupted") this.#chore(() => this.#wrapUp(taskId));
    return after ?? record;
  }

  async #tend(taskId: string): Promise<boolean> {
    const record = await this.#store.get(taskId);
    if (!record || !isOpen(record)) return true;
    if (await this.#hasHost(taskId)) return false;
    await this.#interrupt(taskId);
    await this.#finishOff(taskId);
    return true;
  }

  async #hasHost(taskId: string): Promise<boolean> {
    return this.#leases.has(taskId) || this.#store.isLeaseHeld(taskId);
  }

  #interrupt(taskId: string): Promise<TaskRecord | undefined> {
    const ending = { status: "interrupted", error: "Its host stopped unexpectedly." } as const;
    return this.#store.change(taskId, (now) => {
      if (now.status === "running") return ended(now, ending, this.#registry.clock.now());
      // Its host was taken for dead, went on to save, and then did stop.
      return now.saving && abandonFiles(now);
    });
  }

  async #wrapUp(taskId: string): Promise<void> {
    try {
      await outlastOutage(this.#patience, () => this.#finishOff(taskId));
    } finally {
      await this.#releaseLease(taskId);
    }
  }

  async #releaseLease(taskId: string): Promise<void> {
    const lease = this.#leases.get(taskId);
    this.#leases.delete(taskId);
    await lease?.release();
  }

  async #getEnded(taskId: string): Promise<TaskRecord> {
    const record = await this.get(taskId);
    if (record.status !== "running") return record;
    throw invalidRequest("taskId", "The task is still running.", "Wait for it, or cancel it.");
  }

  /** The store has already forgotten a request that ended too long ago. */
  async #repeatable(taskId: string): Promise<TaskRecord | undefined> {
    const stored = await this.#store.get(taskId);
    const record = stored && (await this.#checked(stored));
    return record?.status === "running" || record?.status === "succeeded" ? record : undefined;
  }

  /** Tells the session of a task that has ended, and deletes the files that it has no use for. */
  async #finishOff(taskId: string): Promise<void> {
    const record = await this.#store.get(taskId);
    if (record?.delivery?.status === "pending") await deliver(this.#registry, this.#store, record);
    if (record?.abandoned) await deleteAbandoned(this.#registry, this.#store, record);
  }

  #chore(work: () => Promise<void>): void {
    if (this.#stopping.signal.aborted) return;
    const chore = work()
      .catch(logFailure(this.#registry, "Keeping the media tasks"))
      .finally(() => this.#chores.delete(chore));
    this.#chores.add(chore);
  }

  #newRecord({ kind, prompt, session }: NewTask): TaskRecord {
    const createdAt = this.#registry.clock.now();
    // Ids sort by time, even within a millisecond.
    this.#lastStamp = Math.max(Math.floor(createdAt), this.#lastStamp + 1);
    const uuid = randomUUID();
    return {
      taskId: `${this.#lastStamp.toString(36).padStart(9, "0")}-${uuid.slice(0, 8)}`,
      runId: `tool:${kind}_generate:${uuid}`,
      kind,
      prompt: this.#registry.secrets.redact(prompt),
      ...(session && { sessionKey: session.key, digest: session.digest }),
      status: "running",
      createdAt,
      attempts: [],
      ignoredOverrides: [],
      files: [],
    };
  }
}
