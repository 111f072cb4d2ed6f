import { isHoldfastError, type Job, messageOf } from "@holdfast/registry-core";
import { keys } from "./keys.js";
import type { Parts } from "./parts.js";
import { type Claim, erase, type Removal, unchanged, valueOf, whereIs } from "./records.js";
import { withDeadline } from "./deadline.js";

const READERS_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 3_600_000;
/** About a day, which leaves time to mend a storage's credentials. */
const ATTEMPTS_IF_REFUSED = 36;

/** Deletes bytes that no file has, and then frees their storage key. */
export async function removeBytes(
  parts: Parts,
  job: Job,
): Promise<{ retryInMs: number } | undefined> {
  const { store, engine, registry } = parts;
  const removal = job.payload as unknown as Removal;
  const { fileId, storage, storageKey } = removal;
  const claim = await store.get(keys.object(storage, storageKey));
  // A job may run twice, and by then the key may be another file's.
  if (!claim || valueOf<Claim>(claim).fileId !== fileId) return undefined;
  if (parts.readers.has(fileId)) return { retryInMs: READERS_WAIT_MS };

  try {
    await withDeadline(registry.clock, job.signal, (signal) =>
      engine.delete(whereIs(removal), `${fileId}.delete`, { requestId: fileId, signal }),
    );
  } catch (error) {
    job.signal.throwIfAborted();
    const failure = `"${storageKey}" could not be removed from "${storage}": ${messageOf(error)}`;
    if (!isRefusal(error) || job.attempt < ATTEMPTS_IF_REFUSED) {
      registry.logger.warn(`${failure} It will be tried again.`);
      return { retryInMs: Math.min(2 ** job.attempt * 1000, LONGEST_WAIT_MS) };
    }
    registry.logger.error(`${failure} Remove it by hand.`);
  }
  await store.commit([unchanged(claim)], [erase(claim.key)]);
  return undefined;
}

function isRefusal(error: unknown): boolean {
  return isHoldfastError(error) && error.details?.pluginError === true && !error.retryable;
}
