import { open } from "node:fs/promises";
import { documentTypeOf } from "@holdfast/registry-core";
import { fileTypeFromBuffer, fileTypeFromFile } from "file-type";
import type { TempFile } from "./temp-space.js";

const HEAD_BYTES = 16 * 1024;
/** file-type reads on past these signatures, and has no answer if the file ends too soon. */
const CUT_SHORT: readonly [signature: string, mimeType: string][] = [
  ["\x89PNG\r\n\x1a\n", "image/png"],
  ["II*\0", "image/tiff"],
  ["MM\0*", "image/tiff"],
];
const NOT_TEXT = /[^\P{Cc}\t\n\f\r]/u;
const XML_COMMENT_OR_INSTRUCTION = /<!--.*?(-->|$)|<\?.*?(\?>|$)/gs;
const ELEMENT = /<([\w:.-]+)/;

/** By content alone. `null` for what has no signature and is not UTF-8 text. */
export async function mediaTypeOf({ path, bytes }: TempFile): Promise<string | null> {
  const head = bytes?.subarray(0, HEAD_BYTES) ?? (await headOf(path));
  const signature = bytes ? fileTypeFromBuffer(bytes) : fileTypeFromFile(path);
  // It throws on some damaged archives, which are files like any other.
  const signed = (await signature.catch(() => undefined))?.mime;
  const start = head.toString("latin1", 0, 8);
  const [, image] = CUT_SHORT.find(([signature]) => start.startsWith(signature)) ?? [];
  if (image) return signed ?? image;

  const text = textOf(head);
  if (text === undefined) return signed ?? null;
  // A text may begin with "GIF" or "BM" by chance, and SVG begins as any XML does.
  if (signed && !/^(image|audio|video)\/|\/xml$/.test(signed)) return signed;
  if (!text.trimStart().startsWith("<")) return "text/plain";

  const root = ELEMENT.exec(text.replace(XML_COMMENT_OR_INSTRUCTION, ""))?.[1]?.toLowerCase();
  const document = documentTypeOf(head);
  if (document === "html" || root === "html") return "text/html";
  if (root === "svg" || root?.endsWith(":svg")) return "image/svg+xml";
  return document === "xml" ? "application/xml" : "text/plain";
}

async function headOf(path: string): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

function textOf(head: Buffer): string | undefined {
  try {
    // As a stream, since the head may end inside a character.
    const text = new TextDecoder("utf-8", { fatal: true }).decode(head, { stream: true });
    return text === "" || NOT_TEXT.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}
