import { type FileHandle, open } from "node:fs/promises";
import { basename } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { FileView } from "@holdfast/file-pipeline";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import { print, printJson, withProgress } from "../output.js";
import type { RemoteOptions } from "../remote.js";
import { type Failure, reportFailure } from "./failures.js";
import { type FilesLink, withFilesLink } from "./link.js";

export interface UploadOptions extends RemoteOptions {
  param?: [string, string][] | undefined;
}

const LONGEST_NAME_SHOWN = 40;

export async function upload(paths: string[], options: UploadOptions): Promise<void> {
  const params = new URLSearchParams(options.param);
  const files: (FileView & { path: string })[] = [];
  const failed: (Failure & { path: string })[] = [];

  await withFilesLink(options, async (link) => {
    for (const [index, path] of paths.entries()) {
      try {
        link.signal.throwIfAborted();
        const position = paths.length > 1 ? `${index + 1}/${paths.length} ` : "";
        const file = await uploadOne(link, path, params, position);
        files.push({ path, ...file });
        if (!options.json) print(file.url);
      } catch (error) {
        failed.push({ path, ...reportFailure(path, link.signal.reason ?? error) });
      }
    }
  });

  if (options.json) return printJson({ ok: failed.length === 0, files, failed });
  if (files[0]?.url.startsWith("/")) {
    process.stderr.write("No host is running. `holdfast serve` will serve these paths.\n");
  }
}

async function uploadOne(
  link: FilesLink,
  path: string,
  params: URLSearchParams,
  position: string,
): Promise<FileView> {
  const handle = await open(path).catch((error: unknown) => {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw unreadable(isMissing ? "There is no such file." : messageOf(error));
  });
  try {
    const stats = await handle.stat();
    if (stats.isDirectory()) throw unreadable("It is a folder. Name the files in it.");
    const size = stats.isFile() ? stats.size : undefined;
    const name = basename(path);

    let sent = 0;
    const content = chunksOf(handle, size, (bytes) => (sent = bytes));
    const shown = stripVTControlCharacters(name).slice(0, LONGEST_NAME_SHOWN);
    const label = (): string => `${position}${shown} ${progressOf(sent, size)}`;
    return await withProgress(label, link.upload({ name, size, content, params }));
  } finally {
    await handle.close();
  }
}

async function* chunksOf(
  handle: FileHandle,
  size: number | undefined,
  onRead: (bytes: number) => void,
): AsyncGenerator<Uint8Array> {
  let read = 0;
  for await (const chunk of handle.createReadStream() as AsyncIterable<Buffer>) {
    read += chunk.length;
    if (size !== undefined && read > size) break;
    onRead(read);
    yield chunk;
  }
  if (size !== undefined && read !== size) throw unreadable("It changed while it was being read.");
}

function progressOf(sent: number, size: number | undefined): string {
  if (size === undefined) return `${(sent / 1e6).toFixed(1)} MB`;
  return sent < size ? `${Math.floor((sent / size) * 100)}%` : "100%, processing";
}

function unreadable(problem: string): HoldfastError {
  return new HoldfastError("READ_FAILED", problem);
}
