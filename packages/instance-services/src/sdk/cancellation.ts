/**
 * Runs `operation`, and destroys `resource` once if `signal` aborts or the operation fails. It
 * always waits for the operation, so nothing still uses the resource when it settles.
 */
export async function withAbortSignal<T>(
  resource: { destroy(): unknown },
  signal: AbortSignal,
  operation: () => T | PromiseLike<T>,
): Promise<T> {
  const destroy = once(() => resource.destroy());
  signal.addEventListener("abort", destroy);
  try {
    signal.throwIfAborted();
    const result = await operation();
    signal.throwIfAborted();
    return result;
  } catch (error) {
    destroy();
    throw signal.aborted ? signal.reason : error;
  } finally {
    signal.removeEventListener("abort", destroy);
  }
}

/** Passes `stream` through, and calls `release` once: on its end, error, cancellation or abort. */
export function retainStream<T>(
  stream: ReadableStream<T>,
  release: () => unknown,
  signal?: AbortSignal,
): ReadableStream<T> {
  const reader = stream.getReader();
  let output: ReadableStreamDefaultController<T>;
  let stopped = false;

  const finish = once(() => {
    signal?.removeEventListener("abort", onAbort);
    return release();
  });

  // The source may still need what `release` frees while it cancels.
  function stop(reason: unknown): Promise<void> {
    stopped = true;
    return reader.cancel(reason).then(finish, finish);
  }

  function fail(reason: unknown): void {
    output.error(reason);
    void stop(reason);
  }

  function onAbort(): void {
    fail(signal?.reason);
  }

  async function pull(): Promise<void> {
    const next = await reader.read();
    if (stopped) return;
    if (!next.done) return output.enqueue(next.value);
    finish();
    output.close();
  }

  function start(controller: ReadableStreamDefaultController<T>): void {
    output = controller;
    // A source can fail while nobody is reading.
    reader.closed.catch(fail);
    if (signal?.aborted) onAbort();
    else signal?.addEventListener("abort", onAbort);
  }

  return new ReadableStream<T>({ start, pull, cancel: stop }, { highWaterMark: 0 });
}

/** A failing cleanup is dropped: from an abort listener it would end the process. */
function once(cleanUp: () => unknown): () => void {
  let done = false;
  return () => {
    if (done) return;
    done = true;
    new Promise((resolve) => resolve(cleanUp())).catch(() => undefined);
  };
}
