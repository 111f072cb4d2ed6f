import type { S3Client } from "./client.js";
import { completionOf } from "./xml.js";

export type Content = Uint8Array | AsyncIterable<Uint8Array>;

export interface PutOptions {
  /** Makes the write fail with status 412 if the key is taken, and is stored with the object. */
  writer?: string;
  signal?: AbortSignal | undefined;
}

export const WRITER_HEADER = "x-amz-meta-writer";
/** S3 takes 10,000 parts, so an object can have 78 GiB. */
const PART_BYTES = 8 * 1024 * 1024;

/** Gives the size. It holds one part at a time, and the object appears whole or not at all. */
export async function putObject(
  client: S3Client,
  key: string,
  content: Content,
  { writer, signal }: PutOptions,
): Promise<number> {
  const metadata: Record<string, string> = writer ? { [WRITER_HEADER]: writer } : {};
  const condition: Record<string, string> = writer ? { "if-none-match": "*" } : {};
  const etags: string[] = [];
  let uploadId: string | undefined;
  let size = 0;
  try {
    for await (const { body, isLast } of partsOf(content)) {
      size += body.length;
      if (isLast && uploadId === undefined) {
        const headers = { ...metadata, ...condition };
        await client.send({ method: "PUT", key, headers, body, signal });
        return size;
      }
      uploadId ??= await beginUpload(client, key, metadata);
      const query = { partNumber: `${etags.length + 1}`, uploadId };
      const answer = await client.send({ method: "PUT", key, query, body, signal });
      etags.push(answer.get("etag") ?? "");
    }
    await client.ask("CompleteMultipartUploadResult", {
      method: "POST",
      key,
      query: { uploadId },
      headers: condition,
      body: completionOf(etags),
      signal,
    });
    return size;
  } catch (error) {
    // If this fails too, a later sweep removes the parts.
    if (uploadId !== undefined) await abortUpload(client, key, uploadId).catch(() => undefined);
    throw error;
  }
}

/** It cannot be cancelled, since only its answer has the id with which to abort. */
async function beginUpload(
  client: S3Client,
  key: string,
  headers: Record<string, string>,
): Promise<string> {
  const request = { method: "POST", key, query: { uploads: "" }, headers } as const;
  return (await client.ask("InitiateMultipartUploadResult", request)).UploadId;
}

export async function abortUpload(client: S3Client, key: string, uploadId: string): Promise<void> {
  await client.send({ method: "DELETE", key, query: { uploadId } });
}

/** Each part is overwritten by the next. */
async function* partsOf(content: Content): AsyncIterable<{ body: Uint8Array; isLast: boolean }> {
  const isWhole = content instanceof Uint8Array;
  const part = Buffer.allocUnsafe(isWhole ? Math.min(content.length, PART_BYTES) : PART_BYTES);
  let filled = 0;
  for await (const chunk of isWhole ? [content] : content) {
    for (let taken = 0; taken < chunk.length;) {
      if (filled === part.length) {
        yield { body: part, isLast: false };
        filled = 0;
      }
      const piece = chunk.subarray(taken, taken + part.length - filled);
      part.set(piece, filled);
      filled += piece.length;
      taken += piece.length;
    }
  }
  yield { body: part.subarray(0, filled), isLast: true };
}
