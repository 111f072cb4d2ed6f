import { setImmediate as nextTurn } from "node:timers/promises";
import { deferred } from "@holdfast/registry-core";
import { expect, it, vi } from "vitest";
import { retainStream, withAbortSignal } from "../../src/plugin.js";

it("IS-59 destroys the resource on abort, and waits for the operation", async () => {
  const [destroy, settled, gate] = [vi.fn(), vi.fn(), deferred()];
  const controller = new AbortController();
  const running = withAbortSignal({ destroy }, controller.signal, () => gate.promise);
  running.catch(settled);
  controller.abort("stop");
  await nextTurn();
  expect([destroy.mock.calls.length, settled.mock.calls.length]).toEqual([1, 0]);
  gate.resolve();
  await expect(running).rejects.toBe("stop");
  expect(destroy).toHaveBeenCalledOnce();
});

it("IS-59 destroys on failure but not on success, and starts nothing once aborted", async () => {
  const [destroy, operation] = [vi.fn(), vi.fn()];
  const { signal } = new AbortController();
  expect(await withAbortSignal({ destroy }, signal, async () => 1)).toBe(1);
  expect(destroy).not.toHaveBeenCalled();
  await expect(withAbortSignal({ destroy }, signal, () => Promise.reject(2))).rejects.toBe(2);
  await expect(withAbortSignal({ destroy }, AbortSignal.abort(3), operation)).rejects.toBe(3);
  expect([destroy.mock.calls.length, operation.mock.calls.length]).toEqual([2, 0]);
});

it.each(["end", "error", "cancel", "abort"])("IS-60 releases once on %s", async (ending) => {
  const [release, cancel] = [vi.fn(), vi.fn()];
  const controller = new AbortController();
  let source!: ReadableStreamDefaultController<number>;
  const stream = new ReadableStream<number>({ start: (it) => void (source = it), cancel });
  source.enqueue(1);
  const reader = retainStream(stream, release, controller.signal).getReader();
  expect((await reader.read()).value).toBe(1);
  expect(release).not.toHaveBeenCalled();

  if (ending === "end") source.close();
  if (ending === "error") source.error("why");
  if (ending === "cancel") await reader.cancel("why");
  if (ending === "abort") controller.abort("why");
  const last = await reader.read().then(({ done }) => done, String);
  expect(last).toBe(ending === "end" || ending === "cancel" ? true : "why");
  await nextTurn();
  expect(release).toHaveBeenCalledOnce();
  controller.abort();
  await nextTurn();
  expect(release).toHaveBeenCalledOnce();
  expect(cancel).toHaveBeenCalledTimes(ending === "end" || ending === "error" ? 0 : 1);
});

it("IS-60 errors and releases if the signal has aborted already", async () => {
  const release = vi.fn();
  const stream = retainStream(new ReadableStream(), release, AbortSignal.abort("why"));
  await expect(stream.getReader().read()).rejects.toBe("why");
  await nextTurn();
  expect(release).toHaveBeenCalledOnce();
});
