import { deferred } from "@holdfast/registry-core";
import { onTestFinished, vi } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { closeWithoutLeaks } from "../../../../test-support/registry.js";
import { openHost } from "./host.mjs";

export function until<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 30_000, interval: 5 });
}

export async function fileHost({ dir = tempDir(), start = true, ...options } = {}) {
  const host = await openHost({ dir, ...options });
  onTestFinished(async () => {
    await closeWithoutLeaks(host.registry);
    await host.database.close();
  });
  if (start) host.files.start();

  const keysUnder = async (prefix: string) =>
    (await host.store.list({ prefix, limit: 1000 })).records.map(({ key }) => key);
  return {
    ...host,
    keysUnder,
    /** The file, once its post-save run has this status. */
    reaches: ({ id, ownerId }, status: string, attempts?: number) =>
      until(async () => {
        const file = await host.files.get(ownerId, id);
        const { processing } = file;
        const matches = processing.attempts === (attempts ?? processing.attempts);
        if (processing.status === status && matches) return file;
        throw new Error(`It is still ${JSON.stringify(processing)}.`);
      }),
    /** Waits until no job is running or, with `all`, queued. */
    idle: (all = true) =>
      until(async () => {
        // On a shared store, the sweep is a job that never ends.
        const jobs = (await keysUnder("jobs/")).filter((key) => !key.includes("files.sweep"));
        const left = jobs.filter((key) => all || key.includes("/lease/"));
        if (left.length > 0) throw new Error(`Jobs are left: ${left.join()}`);
      }),
  };
}

/** A hook that stops its caller until the test opens it. */
export function gate() {
  const [reached, opened] = [deferred(), deferred()];
  async function wait() {
    reached.resolve();
    await opened.promise;
  }
  return { wait, reached: reached.promise, open: () => opened.resolve() };
}

export const codeOf = (promise: Promise<unknown>) =>
  promise.then(
    () => "no error",
    (error) => error.code,
  );
