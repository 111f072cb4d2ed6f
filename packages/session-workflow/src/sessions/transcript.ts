import type { Store } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import type {
  AttachmentMessage,
  HistoryPage,
  HistoryRequest,
  MessageFacts,
  TranscriptMessage,
} from "../chat-types.js";
import type { Environment } from "../environment.js";
import { invalidRequest } from "../errors.js";
import { requireKey } from "../keys.js";
import { LIMITS } from "../limits.js";
import { redactMessage } from "../redaction.js";
import { activeText } from "../runs/active-text.js";
import type { Draft } from "../storage/draft.js";
import { read } from "../storage/reading.js";
import { KEYS, type RunRecord, type SessionRecord } from "../storage/records.js";
import type { ModelMessage } from "../transcript-types.js";
import { readRow } from "./rows.js";

const DEFAULT_PAGE = 200;
// Small, since a single message may hold megabytes of images.
const READ_BATCH = 20;

export type NewMessage = (ModelMessage | AttachmentMessage) &
  Omit<MessageFacts, "seq" | "timestamp">;

export function appendMessage(
  env: Environment,
  draft: Draft,
  content: NewMessage,
  announce: boolean,
): TranscriptMessage {
  const session = draft.session as SessionRecord;
  const seq = ++session.messageCount;
  const message = putMessage(env, draft, { ...content, seq, timestamp: draft.now });
  draft.afterCommit(() => {
    env.hooks.used(draft.key, session);
    if (!announce) return;
    const payload = { sessionKey: draft.key, message };
    env.registry.broadcast({ event: "session.message", scope: "operator.read", payload });
  });
  return message;
}

/** Gives the message as it is stored, and as every reader may see it. */
export function putMessage(
  { registry }: Environment,
  draft: Draft,
  message: TranscriptMessage,
): TranscriptMessage {
  const { revision } = draft.session as SessionRecord;
  const safe = redactMessage(message, registry.secrets);
  draft.put(KEYS.message(revision, safe.seq), safe);
  return safe;
}

/** The messages before `seq`, newest first. */
export async function* messagesBefore(
  store: Store,
  revision: string,
  seq: number,
): AsyncGenerator<TranscriptMessage> {
  const range = { prefix: KEYS.messages(revision), end: KEYS.message(revision, seq) };
  for await (const { value } of scan(store, { ...range, reverse: true, limit: READ_BATCH })) {
    yield value as unknown as TranscriptMessage;
  }
}

export function textOf({ content }: Pick<TranscriptMessage, "content">): string {
  return content.map((block) => (block.type === "text" ? block.text : "")).join("");
}

export async function readHistory(env: Environment, request: HistoryRequest): Promise<HistoryPage> {
  const sessionKey = requireKey(request.sessionKey, request.agentId);
  const { cursor } = request;
  if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) {
    throw invalidRequest("cursor", "The cursor is not valid.", "Pass a page's nextCursor.");
  }
  const session = await env.sessions.get(sessionKey);
  if (!session) return { sessionKey, messages: [], hasMore: false, queuedRunIds: [] };

  const limit = Math.min(request.limit ?? DEFAULT_PAGE, LIMITS.messagesPerPage);
  const before = Number(cursor ?? session.messageCount + 1);
  const messages: TranscriptMessage[] = [];
  let length = 0;
  for await (const message of messagesBefore(env.store, session.revision, before)) {
    length += JSON.stringify(message).length;
    if (length > LIMITS.pageLength && messages.length > 0) break;
    if (messages.push(message) >= limit) break;
  }
  const oldest = messages.at(-1)?.seq ?? 1;
  return {
    sessionKey,
    sessionId: session.sessionId,
    messages: messages.reverse(),
    hasMore: oldest > 1,
    nextCursor: oldest > 1 ? String(oldest) : undefined,
    activeRunId: session.running,
    queuedRunIds: session.queue,
    queued: await previewsOf(env, session.queue),
    session: await readRow(env, sessionKey, session),
    // Read last, so that no delta overtakes it.
    activeText: session.running && (await activeText(env, sessionKey, session.running)),
  };
}

async function previewsOf(
  { store, registry }: Environment,
  runIds: readonly string[],
): Promise<HistoryPage["queued"]> {
  const previews: HistoryPage["queued"] = [];
  // One at a time, since each may hold megabytes of images.
  for (const runId of runIds) {
    const input = (await read<RunRecord>(store, KEYS.run(runId)))?.input;
    if (!input) continue;
    const text = registry.secrets.redact(input.message).slice(0, LIMITS.queuedPreviewLength);
    previews.push({ runId, text });
  }
  return previews;
}
