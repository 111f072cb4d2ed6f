import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { Busboy, type BusboyInstance } from "@fastify/busboy";
import { type Clock, deferred, HoldfastError } from "@holdfast/registry-core";

const FIELD = "file";
const STALL_MS = 30_000;
/** Room for the boundaries, the parts' headers and fields that are not read. */
const FORM_OVERHEAD_BYTES = 64 * 1024;
/** What arrives during one write to disk goes into the next as one piece. */
const READ_AHEAD_BYTES = 256 * 1024;
const HOW_TO_SEND = `Send one file as the field "${FIELD}", as curl -F ${FIELD}=@photo.jpg does.`;

export interface FormFile {
  name: string | undefined;
  /** It ends only once the whole form has arrived and is sound. */
  content: AsyncIterable<Uint8Array>;
}

export interface FormOptions {
  maxBytes: number;
  clock: Clock;
  signal: AbortSignal;
}

/** Gives `use` the form's file while it is still arriving. What is left of the body stays unread. */
export async function withFormFile<T>(
  req: IncomingMessage,
  { maxBytes, clock, signal }: FormOptions,
  use: (file: FormFile) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const maxBodyBytes = maxBytes + FORM_OVERHEAD_BYTES;
  if (Number(req.headers["content-length"]) > maxBodyBytes) throw tooLarge(maxBytes);
  const parser = parserFor(req);

  const found = deferred<FormFile>();
  const ended = deferred();
  let stream: Readable | undefined;
  let failure: unknown;
  const fail = (error: unknown): void => {
    failure ??= error;
    req.unpipe(parser);
    stream?.destroy();
    ended.resolve();
  };

  async function* contentOf(file: Readable): AsyncGenerator<Uint8Array> {
    try {
      yield* file.iterator({ destroyOnReturn: false }) as AsyncIterable<Uint8Array>;
    } catch (error) {
      fail(malformed(error));
    }
    await ended.promise;
    if (failure) throw failure;
  }

  parser.on("file", (field, file, name) => {
    file.on("error", (error) => fail(malformed(error)));
    if (field !== FIELD) return void file.resume();
    if (stream) return fail(badForm("The form has several files."));
    stream = file;
    found.resolve({ name: fileNameOf(name), content: contentOf(file) });
  });
  parser.on("error", (error) => fail(malformed(error)));
  parser.on("finish", () => ended.resolve());

  let received = 0;
  const count = (chunk: Buffer): void => {
    received += chunk.length;
    if (received > maxBodyBytes) fail(tooLarge(maxBytes));
  };
  const onAbort = (): void => fail(signal.reason);
  signal.addEventListener("abort", onAbort);
  const stopWatching = watchForStall(req, clock, fail);
  req.on("data", count).pipe(parser);

  try {
    const file = await Promise.race([found.promise, ended.promise]);
    if (!file) throw failure ?? badForm(`The form has no file in the field "${FIELD}".`);
    return await use(file);
  } catch (error) {
    throw failure ?? error;
  } finally {
    stopWatching();
    signal.removeEventListener("abort", onAbort);
    req.off("data", count).unpipe(parser);
  }
}

function parserFor(req: IncomingMessage): BusboyInstance {
  if (req.readableDidRead) {
    throw new HoldfastError("BODY_CONSUMED", "The body was read before it reached the gateway.", {
      remedy: "Put handleRequest ahead of any body parser.",
    });
  }
  const type = req.headers["content-type"] ?? "";
  if (!/^multipart\/form-data\b/i.test(type)) {
    const problem = "The body is not multipart/form-data.";
    throw new HoldfastError("NOT_MULTIPART", problem, { remedy: HOW_TO_SEND });
  }
  try {
    return new Busboy({
      headers: { "content-type": type },
      limits: { fields: 0 },
      fileHwm: READ_AHEAD_BYTES,
    });
  } catch (error) {
    throw malformed(error);
  }
}

/** Time in which the host itself is not reading does not count against the client. */
function watchForStall(
  req: IncomingMessage,
  clock: Clock,
  onStall: (error: HoldfastError) => void,
): () => void {
  let movedAt = clock.elapsed();
  const note = (): void => void (movedAt = clock.elapsed());
  const check = (): void => {
    if (req.complete) return;
    const leftMs = req.isPaused() ? STALL_MS : movedAt + STALL_MS - clock.elapsed();
    if (leftMs > 0) cancel = clock.after(leftMs, check);
    else onStall(new HoldfastError("UPLOAD_STALLED", `Nothing came for ${STALL_MS / 1000} s.`));
  };
  let cancel = clock.after(STALL_MS, check);
  req.on("data", note).on("resume", note);
  return () => {
    cancel();
    req.off("data", note).off("resume", note);
  };
}

/** The parser has dropped any folders. Browsers and curl write a quotation mark as `%22`. */
function fileNameOf(sent: string | undefined): string | undefined {
  return sent?.replaceAll("%22", '"').trim() || undefined;
}

function tooLarge(limit: number): HoldfastError {
  return new HoldfastError("FILE_TOO_LARGE", `The file is larger than ${limit} bytes.`, {
    remedy: "Send a smaller one, or raise files.limits.maxUploadBytes.",
    details: { limit },
  });
}

function malformed(cause: unknown): HoldfastError {
  return badForm("The form is cut short or malformed.", cause);
}

function badForm(problem: string, cause?: unknown): HoldfastError {
  return new HoldfastError("INVALID_REQUEST", problem, { remedy: HOW_TO_SEND, cause });
}
