import { join } from "node:path";
import { isHoldfastError, jobsPort, mediaPort, type Registry } from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import { safeMessage } from "./failures.js";
import type { TaskRecord } from "./records.js";
import { sessionWakerPort, type TaskReport } from "./session-port.js";
import type { TaskStore } from "./task-store.js";

/** Tells a task's session how it ended, and records whether that worked. */
export async function deliver(
  registry: Registry,
  store: TaskStore,
  record: TaskRecord,
): Promise<void> {
  const { taskId, sessionKey, status } = record;
  if (sessionKey === undefined) return;
  let delivery: NonNullable<TaskRecord["delivery"]> = { status: "delivered" };
  try {
    // Finding a file that another replica made brings it to its path on this one.
    for (const file of record.files) {
      if ("mediaId" in file) await registry.port(mediaPort).find(file.mediaId);
    }
    await registry.port(sessionWakerPort).wake(sessionKey, reportOf(registry, record));
  } catch (error) {
    if (isTriedAgain(registry, error)) throw error;
    delivery = { status: "failed", error: safeMessage(registry, error) };
  }
  await store.change(taskId, (now) => {
    const isOutdated = now.status !== status || now.delivery?.status === "delivered";
    return isOutdated ? undefined : { ...now, delivery };
  });
}

/** A delivery that stays pending. Its job also outlasts a full queue, or files out of reach. */
function isTriedAgain(registry: Registry, error: unknown): boolean {
  if (isStoreOutage(error)) return true;
  return isHoldfastError(error) && error.retryable && registry.findPort(jobsPort) !== undefined;
}

function reportOf(registry: Registry, record: TaskRecord): TaskReport {
  const { root } = registry.port(mediaPort);
  const files = record.files.flatMap((file) =>
    "mediaId" in file
      ? [{ path: join(root, file.mediaId), name: file.name, mimeType: file.mimeType }]
      : [],
  );
  const urls = record.files.flatMap((file) => ("url" in file ? [file.url] : []));
  const text = [summaryOf(record), ...urls].join("\n");
  const paths = files.map(({ path }) => `Saved as ${path}`);
  const advice = "The user can already see this. Say so briefly, and do not start the task again.";
  return {
    // A host that was taken for dead may still finish, and that is news again.
    id: `${record.taskId}-${record.status}`,
    pluginId: "media-tools",
    text,
    prompt: [text, ...paths, advice].join("\n"),
    files,
  };
}

export function summaryOf({
  kind,
  status,
  provider,
  model,
  error,
}: Pick<TaskRecord, "kind" | "status" | "provider" | "model" | "error">): string {
  const headline = {
    running: `The ${kind} is being made.`,
    succeeded: `The ${kind} is ready, made by ${provider}/${model}.`,
    failed: `The ${kind} could not be made.`,
    cancelled: `The ${kind} was not finished.`,
    interrupted: `The ${kind} was not finished.`,
  }[status];
  return error ? `${headline} ${error}` : headline;
}
