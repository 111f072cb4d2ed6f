import type { Json, Scope } from "@holdfast/registry-core";
import type { RunEnd, RunError, Usage } from "../chat-types.js";
import type { AgentTurn } from "../runner-port.js";
import type { ImageBlock } from "../transcript-types.js";

// Later releases must open what is stored under these keys: add optional fields, and change none.

const sortable = (number: number): string => String(number).padStart(16, "0");

export const KEYS = {
  count: "sessions/count",
  session: (key: string) => `sessions/session/${key}`,
  allRecent: "sessions/recent/",
  recent: (key: string, updatedAt: number) =>
    `sessions/recent/${sortable(Math.floor(updatedAt))}/${key}`,
  pending: (key: string) => `sessions/pending/${key}`,
  lease: (key: string) => `sessions/lease/${key}`,
  run: (runId: string) => `sessions/run/${runId}`,
  receipt: (id: string) => `sessions/receipt/${id}`,
  trash: (revision: string) => `sessions/trash/${revision}`,

  // A session's contents lie under its revision, so one write makes them all unreachable.
  data: (revision: string) => `sessions/data/${revision}/`,
  state: (revision: string) => `sessions/data/${revision}/state`,
  messages: (revision: string) => `sessions/data/${revision}/message/`,
  message: (revision: string, seq: number) => `sessions/data/${revision}/message/${sortable(seq)}`,
  attachment: (revision: string, id: string) => `sessions/data/${revision}/attachment/${id}`,
  report: (revision: string, id: string) => `sessions/data/${revision}/report/${id}`,
  injections: (revision: string) => `sessions/data/${revision}/injection/`,
  injection: (revision: string, seq: number) =>
    `sessions/data/${revision}/injection/${sortable(seq)}`,

  injectedBy: (pluginId: string) => `sessions/injected/${encodeURIComponent(pluginId)}/`,
} as const;

/** In the files port. */
export function fileKey(revision: string, id: string): string {
  return `sessions/${revision}/${id}`;
}

export interface SessionRecord {
  sessionId: string;
  revision: string;
  label?: string | undefined;
  createdAt: number;
  /** When it was created or last reset. */
  startedAt: number;
  updatedAt: number;
  messageCount: number;
  /** How many were ever queued, which numbers the next. */
  injectionCount: number;
  /** Run ids, oldest first. */
  queue: string[];
  running?: string | undefined;
}

export interface RecentRecord {
  key: string;
  label?: string | undefined;
}

export interface StateItem {
  pluginId: string;
  namespace: string;
  value: Json;
  slot?: { key: string; value: Json } | undefined;
}

export interface RunInput {
  message: string;
  images: readonly ImageBlock[];
  trigger: AgentTurn["trigger"];
  jobId?: string | undefined;
  senderId?: string | undefined;
  senderIsOwner: boolean;
  scopes?: readonly Scope[] | undefined;
  timeoutMs?: number | undefined;
}

export interface RunRecord {
  runId: string;
  sessionKey: string;
  revision: string;
  status: "queued" | "running" | RunEnd;
  /** Whether clients hear its `chat` events. */
  announce: boolean;
  /** Only while it is queued: from then on the message is in the transcript. */
  input?: RunInput | undefined;
  abortRequested?: boolean | undefined;
  queuedAt: number;
  startedAt?: number | undefined;
  endedAt?: number | undefined;
  messageSeq?: number | undefined;
  replySeq?: number | undefined;
  error?: RunError | undefined;
  usage?: Usage | undefined;
}

/** Who is running the session's run. It expires unless that process renews it. */
export interface LeaseRecord {
  machine: string;
  pid: number;
  runId?: string | undefined;
  /** The host's id in the replicas port. */
  replica?: string | undefined;
}
