import { createHash } from "node:crypto";
import type PgBoss from "pg-boss";
import type { DueEntry, Queue } from "../jobs/queue.js";
import { type Database, LONG_PATIENCE_MS } from "./database.js";
import { explain, needsPackage } from "./errors.js";

/**
 * pg-boss 10 cannot renew a claim. So a claim is short, and pg-boss offers a running job again and
 * again: it starts only once the lease of the process that had it is gone.
 */
const TICKET = { expireInSeconds: 3, retryLimit: 2 ** 31 - 1, retryDelay: 0 };
const LATEST_TIME = Date.UTC(9999, 0);

export async function openBoss(database: Database): Promise<Boss> {
  const { default: library } = await import("pg-boss").catch(needsPackage("pg-boss@10"));
  const boss = new Boss(library, database);
  await boss.setUp((installer) => installer.start());
  return boss;
}

/** pg-boss, on the store's connections. It has a ticket for each entry of a queue's index. */
export class Boss {
  readonly #create: (db: PgBoss.Db) => PgBoss;
  readonly #database: Database;
  readonly #db: PgBoss.Db;
  readonly #boss: PgBoss;

  constructor(Library: typeof PgBoss, database: Database) {
    const schema = `${database.address.schema}_jobs`;
    // A finished ticket is deleted, so there is nothing for its timers to archive.
    this.#create = (db) => new Library({ db, schema, supervise: false, schedule: false });
    this.#database = database;
    this.#db = { executeSql: (text, values) => database.query({ text, values }) };
    this.#boss = this.#create(this.#db);
  }

  /** One at a time among all replicas: two queues that are made at once deadlock. */
  async setUp(work: (installer: PgBoss) => Promise<unknown>): Promise<void> {
    const database = this.#database;
    const client = await database.acquire();
    const executeSql: PgBoss.Db["executeSql"] = (text, values) =>
      database.send(client, { text, values }, LONG_PATIENCE_MS);
    try {
      const lock = "SELECT pg_advisory_lock(hashtext('holdfast jobs'), hashtext($1))";
      await executeSql("SET lock_timeout = '1 min'", []);
      await executeSql(lock, [database.address.schema]);
      await work(this.#create({ executeSql }));
    } catch (error) {
      throw explain(error, database.address);
    } finally {
      // The lock ends with the session.
      client.release(true);
    }
  }

  async ensureQueue({ prefix }: Queue): Promise<void> {
    if (await this.#boss.getQueue(prefix)) return;
    await this.setUp((installer) => installer.createQueue(prefix));
  }

  /** Harmless to repeat: an entry that has its ticket keeps it. */
  async issue(queue: Queue, entries: readonly DueEntry[]): Promise<void> {
    if (entries.length === 0) return;
    const tickets = entries.map((entry) => ({
      ...TICKET,
      id: ticketIdOf(entry),
      name: queue.prefix,
      data: entry,
      startAfter: new Date(timeOf(entry)).toISOString(),
    }));
    await this.#boss.insert(tickets);
  }

  /** Claims up to `count` tickets that are due. */
  async claim({ prefix }: Queue, count: number): Promise<DueEntry[]> {
    // `fetch` takes any failure for an empty queue, so this waits for the query as well.
    let fetching: ReturnType<PgBoss.Db["executeSql"]> | undefined;
    const db: PgBoss.Db = {
      executeSql: (text, values) => (fetching = this.#db.executeSql(text, values)),
    };
    const tickets = await this.#boss.fetch<DueEntry>(prefix, { batchSize: count, db });
    await fetching;
    return tickets.map(({ data }) => data).sort((a, b) => a.runAt - b.runAt);
  }

  async withdraw({ prefix }: Queue, entry: DueEntry): Promise<void> {
    await this.#boss.deleteJob(prefix, ticketIdOf(entry));
  }

  /** Has the tickets whose claims have run out offered again, in every queue. */
  async retryExpired(): Promise<void> {
    await this.#boss.expire();
  }
}

function timeOf({ runAt }: DueEntry): number {
  return Math.min(runAt, LATEST_TIME);
}

/** pg-boss hands out tickets of one batch by their UUIDs, so these begin as the index's keys do. */
function ticketIdOf(entry: DueEntry): string {
  const uuid = createHash("sha256").update(`${entry.runAt}/${entry.id}`).digest();
  uuid.writeUIntBE(timeOf(entry), 0, 6);
  Buffer.from(entry.id).copy(uuid, 6, 0, 2);
  return uuid.toString("hex", 0, 16);
}
