import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { FileView } from "@holdfast/file-pipeline";
import { HoldfastError } from "@holdfast/registry-core";
import { type Answer, type HostAddress, notAHost, postToHost } from "../remote.js";

export interface OutgoingFile {
  name: string;
  /** Unknown for a pipe. */
  size: number | undefined;
  content: AsyncIterable<Uint8Array>;
  params: URLSearchParams;
}

/** Streams one file to `POST /api/files`. A refusal stops it at once. */
export async function postFile(
  host: HostAddress,
  { name, size, content, params }: OutgoingFile,
  signal: AbortSignal,
): Promise<FileView> {
  const boundary = randomUUID();
  const disposition = `form-data; name="file"; filename*=utf-8''${encodeURIComponent(name)}`;
  const head = Buffer.from(`--${boundary}\r\ncontent-disposition: ${disposition}\r\n\r\n`);
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  const headers = {
    "content-type": `multipart/form-data; boundary=${boundary}`,
    ...(size !== undefined && { "content-length": head.length + size + tail.length }),
  };

  let readFailure: unknown;
  async function* form(): AsyncGenerator<Uint8Array> {
    yield head;
    try {
      for await (const chunk of content) yield chunk;
    } catch (error) {
      readFailure = error;
      throw error;
    }
    yield tail;
  }

  const response = await postToHost(host, `/api/files?${params.toString()}`, {
    headers,
    signal,
    // A failure on either side also fails the request, and is reported from there.
    write: (request) => pipeline(form, request).catch(() => request.destroy()),
  }).catch((error: unknown) => {
    throw readFailure ?? error;
  });

  const answer = (await json(response).catch(() => undefined)) as FileView | Answer | undefined;
  response.socket?.destroy();
  if (response.statusCode === 201 && answer) return answer as FileView;
  const error = (answer as Extract<Answer, { ok: false }> | undefined)?.error;
  if (!error?.message) throw notAHost(host, response);
  throw new HoldfastError(error.code, error.message, { details: error.details });
}
