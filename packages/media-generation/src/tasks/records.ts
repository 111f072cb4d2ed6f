import type { MediaTask } from "../task-types.js";

// Later releases must open what is stored under these keys: add optional fields, and change none.

export const KEYS = {
  task: (taskId: string) => `media/task/${taskId}`,
  ofSession: (sessionKey: string, taskId: string) =>
    `media/session/${encodeURIComponent(sessionKey)}/${taskId}`,
  open: (taskId: string) => `media/open/${taskId}`,
  lease: (taskId: string) => `media/lease/${taskId}`,
  cancel: (taskId: string) => `media/cancel/${taskId}`,
  request: (digest: string) => `media/request/${digest}`,
} as const;

/** A saved file is known by its id alone, so that the data directory can move. */
export type FileRecord = { name: string; mimeType: string } & (
  | { mediaId: string; size: number }
  | { url: string }
);

export interface TaskRecord extends Omit<MediaTask, "files"> {
  files: FileRecord[];
  /** Of the session and the request, for telling a repeat. */
  digest?: string;
  /** The ids of files that its host has begun to write, and that are not yet in `files`. */
  saving?: string[];
  /** What was in `saving` when the task ended without them. Any host deletes these files. */
  abandoned?: string[];
}

/** Whether a host still has something to do for the task. */
export function isOpen({ status, delivery, saving, abandoned }: TaskRecord): boolean {
  return status === "running" || delivery?.status === "pending" || !!saving || !!abandoned;
}

/** Safe to repeat: it never takes back a file that another host may be deleting. */
export function beginSaving(record: TaskRecord, mediaId: string): TaskRecord | undefined {
  const { saving = [], abandoned = [] } = record;
  const isKnown = saving.includes(mediaId) || abandoned.includes(mediaId);
  return isKnown ? undefined : { ...record, saving: [...saving, mediaId] };
}

/** Gives up the files that were being saved. */
export function abandonFiles({ saving, ...record }: TaskRecord): TaskRecord {
  return saving ? { ...record, abandoned: [...(record.abandoned ?? []), ...saving] } : record;
}

/** The record once the making is over, when its session is due to be told. */
export function ended(
  { progress: _progress, ...record }: TaskRecord,
  ending: Partial<TaskRecord>,
  endedAt: number,
): TaskRecord {
  const delivery = record.sessionKey === undefined ? undefined : { status: "pending" as const };
  const { saving: _kept, ...rest } = ending.status === "succeeded" ? record : abandonFiles(record);
  return { ...rest, ...ending, endedAt, ...(delivery && { delivery }) };
}
