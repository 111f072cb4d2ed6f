import { types } from "node:util";

export type Bytes = ReadableStream<Uint8Array>;

function ignore(): void {}

/** By shape, so that a stream of another realm or of a polyfill counts. */
export function isStream(value: unknown): value is Bytes {
  return typeof (value as Partial<Bytes> | null | undefined)?.getReader === "function";
}

/** Gives up on a stream without waiting for its source, which may never answer. */
export function discard(stream: Bytes, reason?: unknown): void {
  stream.cancel(reason).catch(ignore);
}

/** Reads a source until `signal` aborts, even if it has stalled. Stopping early cancels it. */
export async function* chunksOf(
  source: Bytes | AsyncIterable<Uint8Array>,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const reader = readerOf(source);
  let interrupt: (reason: unknown) => void = ignore;
  const onAbort = (): void => interrupt(signal?.reason);
  signal?.addEventListener("abort", onAbort);
  try {
    for (;;) {
      signal?.throwIfAborted();
      // Racing one long-lived promise instead would keep every chunk until the end.
      const next = await new Promise<Next>((resolve, reject) => {
        interrupt = reject;
        reader.read().then(resolve, reject);
      });
      if (next.done) return;
      if (!types.isUint8Array(next.value)) throw new TypeError("A chunk is not a Uint8Array.");
      yield next.value;
    }
  } finally {
    signal?.removeEventListener("abort", onAbort);
    reader.cancel().catch(ignore);
  }
}

interface Next {
  done?: boolean | undefined;
  value?: Uint8Array | undefined;
}

function readerOf(source: Bytes | AsyncIterable<Uint8Array>): {
  read(): Promise<Next>;
  cancel(): Promise<unknown>;
} {
  if (isStream(source)) return source.getReader();
  const iterator = source[Symbol.asyncIterator]();
  return { read: () => iterator.next(), cancel: async () => iterator.return?.() };
}

export interface Watch {
  /** The stream errors when it aborts. */
  signal?: AbortSignal | undefined;
  /** Runs once, when the source has ended, failed or finished being cancelled. */
  onEnd?: (() => unknown) | undefined;
  /** Changes what the reader is told of the source's failure. */
  mapError?: ((error: unknown) => unknown) | undefined;
}

/** Passes a stream through, reading nothing ahead. */
export function watched(source: Bytes, { signal, onEnd, mapError }: Watch): Bytes {
  const reader = source.getReader();
  let controller: ReadableStreamDefaultController<Uint8Array>;
  let ending: Promise<unknown> | undefined;

  function end(reason?: unknown): Promise<unknown> {
    signal?.removeEventListener("abort", onAbort);
    return (ending ??= reader.cancel(reason).then(onEnd, onEnd).catch(ignore));
  }

  function onAbort(): void {
    controller.error(signal?.reason);
    void end(signal?.reason);
  }

  return new ReadableStream<Uint8Array>(
    {
      start(started) {
        controller = started;
        if (signal?.aborted) onAbort();
        else signal?.addEventListener("abort", onAbort);
      },
      async pull() {
        try {
          const { done, value } = await reader.read();
          if (ending) return;
          if (!done) return controller.enqueue(value);
          await end();
          controller.close();
        } catch (error) {
          await end(error);
          controller.error(mapError ? mapError(error) : error);
        }
      },
      async cancel(reason) {
        await end(reason);
      },
    },
    { highWaterMark: 0 },
  );
}
