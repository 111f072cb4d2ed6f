import { buffer } from "node:stream/consumers";
import { filesPort, mediaPort, messageOf, type PluginScope } from "@holdfast/registry-core";
import type { Attachment, ChatTarget } from "../chat-types.js";
import { CHANNEL, type Environment } from "../environment.js";
import { invalidRequest, unknownSession } from "../errors.js";
import { checkGrant } from "../grants.js";
import { requireKey } from "../keys.js";
import { LIMITS } from "../limits.js";
import { showFiles } from "../sessions/show-files.js";
import { read } from "../storage/reading.js";
import { fileKey, KEYS } from "../storage/records.js";
import { loadFiles } from "./attachment-files.js";
import {
  firstMistake,
  must,
  NOT_BLANK,
  NOT_NEGATIVE,
  oneOf,
  optional,
  type Rules,
} from "./fields.js";
import type { SessionAttachment, SessionAttachmentResult } from "./types.js";

const RULES: Rules = {
  sessionKey: NOT_BLANK,
  files: must(
    `a list of 1 to ${LIMITS.attachmentFiles} objects with a path`,
    (files) =>
      Array.isArray(files) &&
      files.length > 0 &&
      files.length <= LIMITS.attachmentFiles &&
      files.every((file) => !firstMistake(file, { path: NOT_BLANK })),
  ),
  text: optional(
    must(
      `text of at most ${LIMITS.messageLength} characters`,
      (text) => typeof text === "string" && text.length <= LIMITS.messageLength,
    ),
  ),
  maxBytes: optional(NOT_NEGATIVE),
  captionFormat: optional(oneOf("plain", "html", "markdown")),
};

export interface AttachmentRequest extends ChatTarget {
  id: string;
  offset?: number;
}

export async function sendAttachment(
  env: Environment,
  scope: PluginScope,
  request: SessionAttachment,
): Promise<SessionAttachmentResult> {
  if (!checkGrant(scope, "attachments")) {
    return { ok: false, error: 'The plugin lacks the "attachments" grant.' };
  }
  const mistake = firstMistake(request, RULES);
  if (mistake) return { ok: false, error: mistake.message };
  try {
    const key = requireKey(request.sessionKey, undefined);
    const { text, captionFormat, channelHints } = request;
    await showFiles(env, key, {
      pluginId: scope.plugin.id,
      text,
      captionFormat: captionFormat ?? (channelHints?.parseMode === "HTML" ? "html" : "plain"),
      load: () => loadFiles(env.workspaceDir, request, env.registry.findPort(mediaPort)),
    });
    return { ok: true, channel: CHANNEL, deliveredTo: key, count: request.files.length };
  } catch (error) {
    return { ok: false, error: messageOf(error) };
  }
}

/** One piece of an attachment as base64, since a whole one may not fit in a frame. */
export async function readAttachment(
  env: Environment,
  { sessionKey, agentId, id, offset = 0 }: AttachmentRequest,
): Promise<Attachment & { data: string; nextOffset: number | null }> {
  const key = requireKey(sessionKey, agentId);
  const revision = (await env.sessions.get(key))?.revision;
  if (revision === undefined) throw unknownSession(key);

  const attachment = await read<Attachment>(env.store, KEYS.attachment(revision, id));
  const range = { start: offset, end: offset + LIMITS.attachmentChunkBytes };
  const content =
    attachment && (await env.registry.port(filesPort).read(fileKey(revision, id), range));
  if (!attachment || !content) {
    throw invalidRequest("id", `Session "${key}" has no attachment "${id}".`);
  }
  const data = (await buffer(content)).toString("base64");
  return { ...attachment, data, nextOffset: range.end < attachment.size ? range.end : null };
}
