import { randomUUID } from "node:crypto";
import { filesPort, type MaybePromise } from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import type { Attachment, AttachmentMessage } from "../chat-types.js";
import type { Environment } from "../environment.js";
import { unknownSession } from "../errors.js";
import { fileKey, KEYS } from "../storage/records.js";
import { discardUnlessShown } from "../storage/trash.js";
import { touch } from "./rows.js";
import { appendMessage } from "./transcript.js";

interface FileToShow {
  name: string;
  mimeType: string;
  bytes: Uint8Array | AsyncIterable<Uint8Array>;
}

interface Showing extends Pick<AttachmentMessage, "pluginId" | "captionFormat"> {
  text: string | undefined;
  /** A repeat with this id adds nothing. */
  reportId?: string;
  load(): MaybePromise<readonly FileToShow[]>;
}

/** Copies files into a session, and adds one message that shows them all, or else keeps none. */
export async function showFiles(env: Environment, key: string, showing: Showing): Promise<void> {
  const files = env.registry.port(filesPort);
  const revision = (await env.sessions.get(key))?.revision;
  if (revision === undefined) throw unknownSession(key);
  const mark = showing.reportId && KEYS.report(revision, showing.reportId);

  const attachments: Attachment[] = [];
  let mayBeShown = false;
  try {
    const loaded = (await showing.load()).map((file) => ({ ...file, id: randomUUID() }));
    const ids = loaded.map(({ id }) => id);
    await discardUnlessShown(env, revision, ids);
    for (const { id, name, mimeType, bytes } of loaded) {
      const attachment = { id, name, mimeType, size: 0 };
      attachments.push(attachment);
      attachment.size = (await files.write(fileKey(revision, attachment.id), bytes)).size;
    }
    await env.sessions.changeOnce(key, async (draft) => {
      mayBeShown = false;
      if (draft.session?.revision !== revision) {
        throw new Error(`Session "${key}" was reset or deleted meanwhile.`);
      }
      if (mark && (await env.store.get(mark))) return;
      if (mark) draft.put(mark, true);
      for (const it of attachments) draft.put(KEYS.attachment(revision, it.id), it);
      const message = messageFor(showing, attachments);
      appendMessage(env, draft, { ...message, hiddenFromModel: true }, true);
      touch(env, draft, "message");
      mayBeShown = true;
    });
  } catch (error) {
    // After an outage the message may be there, and must not lose its files.
    mayBeShown &&= isStoreOutage(error);
    throw error;
  } finally {
    if (!mayBeShown) for (const { id } of attachments) await files.delete(fileKey(revision, id));
  }
}

function messageFor(
  { pluginId, text, captionFormat }: Showing,
  attachments: Attachment[],
): AttachmentMessage {
  return {
    role: "assistant",
    content: [
      ...(text ? [{ type: "text" as const, text }] : []),
      ...attachments.map((attachment) => ({ type: "attachment" as const, ...attachment })),
    ],
    pluginId,
    captionFormat,
  };
}
