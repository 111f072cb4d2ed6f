import { DatabaseSync, type StatementSyncInstance } from "@photostructure/sqlite";
import type { ShelvedFile, Totals } from "./format.js";

const SCHEMA = `
  PRAGMA temp_store = FILE;
  CREATE TEMP TABLE copies (
    shelf TEXT, key TEXT, size INTEGER, written_at REAL, number INTEGER, round INTEGER,
    PRIMARY KEY (shelf, key)
  );
  BEGIN`;
const CONFIRM = `
  UPDATE copies SET round = ? WHERE shelf = ? AND key = ? AND size = ? AND written_at = ?`;
const NUMBER_OF = "SELECT number FROM copies WHERE shelf = ? AND key = ?";
const PUT = "INSERT OR REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?)";
const DROP_UNSEEN = "DELETE FROM copies WHERE round < ? RETURNING number";
const TOTALS = "SELECT shelf, count(*) AS count, sum(size) AS bytes FROM copies GROUP BY shelf";

/** Which files an archive has so far. The list is in a temporary database, since it may be long. */
export class Copies implements Disposable {
  readonly withdrawn: number[] = [];
  count = 0;
  readonly #database = new DatabaseSync(":memory:");
  readonly #confirm: StatementSyncInstance;
  readonly #numberOf: StatementSyncInstance;
  readonly #put: StatementSyncInstance;
  #round = 0;

  constructor() {
    this.#database.exec(SCHEMA);
    this.#confirm = this.#database.prepare(CONFIRM);
    this.#numberOf = this.#database.prepare(NUMBER_OF);
    this.#put = this.#database.prepare(PUT);
  }

  beginRound(): void {
    this.#round++;
  }

  /** Whether the archive has the file as it is now. If so, it counts as seen in this round. */
  confirm(shelf: string, { key, size, writtenAt = 0 }: ShelvedFile): boolean {
    return this.#confirm.run(this.#round, shelf, key, size, writtenAt).changes > 0;
  }

  add(shelf: string, { key, size, writtenAt = 0 }: ShelvedFile): "new" | "changed" {
    const earlier = this.#numberOf.get(shelf, key) as { number: number } | undefined;
    if (earlier) this.withdrawn.push(earlier.number);
    this.#put.run(shelf, key, size, writtenAt, this.count++, this.#round);
    return earlier ? "changed" : "new";
  }

  /** Counts a copy that is of no use, since its file shrank meanwhile. */
  addSpoiled(): void {
    this.withdrawn.push(this.count++);
  }

  withdrawUnseen(): void {
    const rows = this.#database.prepare(DROP_UNSEEN).all(this.#round) as { number: number }[];
    for (const { number } of rows) this.withdrawn.push(number);
  }

  totals(): Totals["files"] {
    type Row = { shelf: string; count: number; bytes: number };
    const rows = this.#database.prepare(TOTALS).all() as Row[];
    return Object.fromEntries(rows.map(({ shelf, count, bytes }) => [shelf, { count, bytes }]));
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }
}
