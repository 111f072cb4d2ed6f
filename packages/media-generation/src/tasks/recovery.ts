import {
  jobsPort,
  type JobWorker,
  mediaPort,
  type Registry,
  type StoreWrite,
} from "@holdfast/registry-core";
import { logFailure } from "./failures.js";
import { TASK_LIMITS } from "./limits.js";
import type { TaskRecord } from "./records.js";
import { deleteFiles } from "./saving.js";
import type { TaskStore } from "./task-store.js";

const QUEUE = "media-tasks";

/** Does what a task's host has left undone, and says whether the task needs no more looks. */
type Tend = (taskId: string) => Promise<boolean>;

/** Queues the job that looks at a task until it has ended and its session knows. */
export function recoveryWrites(registry: Registry, taskId: string): StoreWrite[] {
  const runAt = registry.clock.now() + TASK_LIMITS.recheckMs;
  return registry.findPort(jobsPort)?.writesFor(QUEUE, { id: taskId, payload: null, runAt }) ?? [];
}

export function workOnRecovery(registry: Registry, tend: Tend): JobWorker | undefined {
  return registry
    .findPort(jobsPort)
    ?.work(QUEUE, { concurrency: 2 }, async ({ id }) =>
      (await tend(id)) ? undefined : { retryInMs: TASK_LIMITS.recheckMs },
    );
}

/** For tasks that a start finds open, which may have no job: older ones, or all without the port. */
export function keepTending(registry: Registry, taskIds: string[], tend: Tend): JobWorker {
  const open = new Set(taskIds);
  let round = Promise.resolve();
  let cancel: (() => void) | undefined;

  async function look(): Promise<void> {
    const onError = logFailure(registry, "Recovering a media task");
    for (const taskId of open) if (await tend(taskId).catch(onError)) open.delete(taskId);
  }

  function lookLater(): void {
    if (open.size === 0) return;
    cancel = registry.clock.after(TASK_LIMITS.recheckMs, () => {
      round = look().then(lookLater);
    });
  }

  lookLater();
  return {
    stop() {
      open.clear();
      cancel?.();
      return round;
    },
  };
}

export async function deleteAbandoned(
  registry: Registry,
  store: TaskStore,
  { taskId, abandoned: ids = [] }: TaskRecord,
): Promise<void> {
  await deleteFiles(registry.port(mediaPort), ids);
  await store.change(taskId, ({ abandoned = [], ...record }) => {
    const left = abandoned.filter((id) => !ids.includes(id));
    return left.length > 0 ? { ...record, abandoned: left } : record;
  });
}
