import { randomUUID } from "node:crypto";
import {
  type CommitResult,
  deferred,
  type HoldfastError,
  type StoreCheck,
  type StoreWrite,
} from "@holdfast/registry-core";
import type { PoolClient } from "pg";
import { checkCondition, type EncodedWrite, encodeWrite } from "../input.js";
import type { Database } from "./database.js";
import {
  explain,
  FORMAT_CHANGED,
  isCutOff,
  outcomeUnknown,
  sqlStateOf,
  tooNew,
  unavailable,
} from "./errors.js";
import type { Feed } from "./feed.js";
import { findOutcome } from "./outcome.js";
import { type Prepared, prepared } from "./prepared.js";
import { MIGRATIONS } from "./schema.js";

/** A batch is cut at about this weight, so that it keeps the write lock only briefly. */
const BATCH_WEIGHT = 1024 * 1024;
/** A check or a write weighs this much, and the length of its value. */
const ROW_WEIGHT = 2048;
/** The server gets a millisecond more to answer for this much weight. */
const WEIGHT_PER_MS = 2048;

interface Pending {
  readonly checks: readonly StoreCheck[];
  readonly writes: readonly EncodedWrite[];
  readonly weight: number;
  readonly resolve: (result: CommitResult) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Sends commits in the order of their calls. Those that arrive while one is under way go together
 * in the next round trip, and share its flush to the disk.
 */
export class Commits {
  readonly #database: Database;
  readonly #feed: Feed;
  readonly #swap: Prepared;
  readonly #batch: Prepared;
  readonly #waiting: Pending[] = [];
  #sending: Promise<void> | undefined;

  constructor(database: Database, feed: Feed) {
    this.#database = database;
    this.#feed = feed;
    const { schema } = database.address;
    this.#swap = callOf(schema, "commit_swap", "$1, $2, $3, $4");
    this.#batch = callOf(schema, "commit_batch", "$1, $2, $3, $4, $5, $6, $7, $8");
  }

  async commit(
    conditions: readonly StoreCheck[],
    changes: readonly StoreWrite[],
  ): Promise<CommitResult> {
    for (const check of conditions) checkCondition(check);
    const checks = conditions.map(({ key, version }) => ({ key, version }));
    const writes = changes.map(encodeWrite);
    let weight = (1 + checks.length + writes.length) * ROW_WEIGHT;
    for (const { json } of writes) weight += json?.length ?? 0;

    this.#database.assertAnswering();
    const { promise, resolve, reject } = deferred<CommitResult>();
    this.#waiting.push({ checks, writes, weight, resolve, reject });
    this.#sending ??= this.#sendAll();
    return promise;
  }

  /** Resolves when no commit is waiting or under way. */
  async idle(): Promise<void> {
    await this.#sending;
  }

  async #sendAll(): Promise<void> {
    while (this.#waiting.length > 0) {
      try {
        await this.#feed.line.use((client) => this.#sendBatch(client));
      } catch (error) {
        // The rest would only wait in turn for the same failure.
        for (const { reject } of this.#waiting.splice(0)) reject(error);
      }
    }
    this.#sending = undefined;
  }

  async #sendBatch(client: PoolClient): Promise<void> {
    const database = this.#database;
    const { batch, weight } = this.#takeBatch();
    const id = randomUUID();
    const swap = swapIn(batch);
    const query = swap ? this.#swap([id, ...swap]) : this.#batch([id, ...columnsOf(batch)]);
    try {
      const patienceMs = database.timeoutMs + Math.floor(weight / WEIGHT_PER_MS);
      const { rows } = await database.send(client, query, patienceMs);
      const outcomes = JSON.parse((rows[0] as { outcomes: string }).outcomes) as number[];
      batch.forEach((pending, index) => this.#settle(pending, Number(outcomes[index])));
    } catch (error) {
      // Also after a refusal: a new connection may reach the server that has taken over.
      this.#feed.line.drop(client);
      if (isCutOff(error)) return void this.#recover(batch, id, client, error);
      const failure = this.#explain(error);
      for (const { reject } of batch) reject(failure);
      if (failure.retryable) throw failure;
    }
  }

  #takeBatch(): { batch: Pending[]; weight: number } {
    let count = 0;
    let weight = 0;
    for (const pending of this.#waiting) {
      if (count > 0 && weight + pending.weight > BATCH_WEIGHT) break;
      weight += pending.weight;
      count++;
    }
    return { batch: this.#waiting.splice(0, count), weight };
  }

  #settle({ checks, resolve }: Pending, outcome: number): void {
    const failed = outcome < 0 ? checks[-outcome - 1] : undefined;
    if (failed) return resolve({ ok: false, conflict: failed.key });
    this.#feed.saw(outcome);
    resolve({ ok: true, version: outcome });
  }

  async #recover(batch: Pending[], id: string, client: PoolClient, cause: unknown): Promise<void> {
    const { address } = this.#database;
    const versions = await findOutcome(this.#database, id, client);
    batch.forEach((pending, index) => {
      const version = versions?.get(index + 1);
      if (version !== undefined) this.#settle(pending, version);
      else pending.reject(versions ? unavailable(address, cause) : outcomeUnknown(address, cause));
    });
  }

  #explain(error: unknown): HoldfastError {
    const { address } = this.#database;
    if (sqlStateOf(error) !== FORMAT_CHANGED) return explain(error, address);
    return tooNew(address, Number((error as { detail: string }).detail), MIGRATIONS.length);
  }
}

function callOf(schema: string, name: string, parameters: string): Prepared {
  const text = `SELECT "${schema}".${name}(${MIGRATIONS.length}, ${parameters}) AS outcomes`;
  return prepared(name, text);
}

/** The key, version and value, if the batch only replaces one record that it has checked. */
function swapIn(batch: readonly Pending[]): unknown[] | undefined {
  const { checks, writes } = batch[0] as Pending;
  if (batch.length !== 1 || checks.length !== 1 || writes.length !== 1) return undefined;
  const { key, version } = checks[0] as StoreCheck;
  const write = writes[0] as EncodedWrite;
  const isSwap = write.key === key && version !== null && write.json !== undefined;
  return isSwap && write.expiresAt === undefined ? [key, version, write.json] : undefined;
}

function columnsOf(batch: readonly Pending[]): unknown[][] {
  const checks = batch.flatMap((pending) => pending.checks);
  const writes = batch.flatMap((pending) => pending.writes);
  return [
    batch.map((pending) => pending.checks.length),
    checks.map(({ key }) => key),
    checks.map(({ version }) => version),
    batch.map((pending) => pending.writes.length),
    writes.map(({ key }) => key),
    writes.map(({ json }) => json),
    writes.map(({ expiresAt }) => expiresAt),
  ];
}
