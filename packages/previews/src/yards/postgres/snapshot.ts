import { HoldfastError } from "@holdfast/registry-core";
import type { CellBatch, KeyBatch, KeyRequest, Snapshot } from "../../fork/driver.js";
import type { Definition, Schema, Table } from "../../fork/schema.js";
import { RELATIONS, type RelationRow } from "./catalog-queries.js";
import { type Catalog, nameOf } from "./catalog.js";
import { kindOf } from "./columns.js";
import { readRows } from "./copy.js";
import { listed } from "./errors.js";
import { scanKeys } from "./keys.js";
import { quote, type Session } from "./session.js";

const OLDEST_VERSION = 13;

/** Each of these could make two scans of one table differ in order. */
const ONE_ORDER = {
  synchronize_seqscans: "off",
  max_parallel_workers_per_gather: "0",
  enable_seqscan: "on",
  enable_indexscan: "off",
  enable_indexonlyscan: "off",
  enable_bitmapscan: "off",
};

/** Begins the one read-only transaction that everything is read in, `pg_dump`'s part too. */
export async function beginSnapshot(
  session: Session,
  lockWaitSeconds: number,
): Promise<{ snapshotId: string; relations: RelationRow[] }> {
  const doing = "read the source's schema";
  const [server] = await session.query<{ version: number }>(
    doing,
    "SELECT current_setting('server_version_num')::int / 10000 AS version",
  );
  if (server!.version < OLDEST_VERSION) {
    const problem = `The source runs PostgreSQL ${server!.version}`;
    throw new HoldfastError(
      "SOURCE_UNREADABLE",
      `${problem}; ${OLDEST_VERSION} or later is needed.`,
    );
  }
  await session.set({ lock_timeout: String(Math.ceil(lockWaitSeconds * 1000)) });

  // Locks come before the snapshot: a table that is rewritten in between would seem empty.
  const known = await session.query<RelationRow>(doing, RELATIONS);
  refuseUnreadable(known, session.address.user);
  await session.query(doing, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  for (const relation of known.filter(({ kind }) => kind === "r" || kind === "p")) {
    const lock = `LOCK TABLE ONLY ${relation.sql} IN ACCESS SHARE MODE`;
    await session.query(`read table "${nameOf(relation)}"`, lock);
  }
  const [exported] = await session.query<{ id: string }>(doing, "SELECT pg_export_snapshot() id");
  return { snapshotId: exported!.id, relations: await session.query(doing, RELATIONS) };
}

function refuseUnreadable(relations: readonly RelationRow[], user: string): void {
  const refuse = (
    test: (relation: RelationRow) => boolean,
    error: { code: string; problem: string; remedy: string },
  ): void => {
    const names = relations.filter(test).map((relation) => `"${nameOf(relation)}"`);
    if (names.length === 0) return;
    throw new HoldfastError(error.code, `${error.problem} ${listed(names)}.`, error);
  };
  refuse(({ kind, readable }) => kind !== "f" && !readable, {
    code: "RIGHTS_MISSING",
    problem: `The login "${user}" may not read`,
    remedy: "Grant it USAGE on the schemas and SELECT on all tables and sequences.",
  });
  refuse(({ hidesRows, isPartition }) => hidesRows && !isPartition, {
    code: "RIGHTS_MISSING",
    problem: `Row-level security could hide rows from the login "${user}" in`,
    remedy: "Give the login BYPASSRLS.",
  });
  refuse(({ kind, isPartition }) => kind === "f" && isPartition, {
    code: "OBJECT_NOT_CARRIED",
    problem: "A fork cannot carry partitions that are foreign tables:",
    remedy: "Fork a database that holds all its partitions itself.",
  });
}

export class PostgresSnapshot implements Snapshot {
  readonly schema: Schema;
  readonly definitions: readonly Definition[];
  readonly session: Session;
  readonly catalog: Catalog;

  private constructor(session: Session, catalog: Catalog, definitions: readonly Definition[]) {
    this.schema = { tables: [...catalog.tables.values()].map(({ table }) => table) };
    this.definitions = definitions;
    this.session = session;
    this.catalog = catalog;
  }

  /** From here on the session is for scans alone. */
  static async over(
    session: Session,
    catalog: Catalog,
    definitions: readonly Definition[],
  ): Promise<PostgresSnapshot> {
    await session.set(ONE_ORDER);
    return new PostgresSnapshot(session, catalog, definitions);
  }

  scanKeys(table: Table, keys: readonly KeyRequest[]): AsyncIterable<KeyBatch> {
    return scanKeys(this.session, this.catalog, this.catalog.tables.get(table.name)!, keys);
  }

  scan(table: Table, columns: readonly string[]): AsyncIterable<CellBatch> {
    const source = this.catalog.tables.get(table.name)!;
    return readRows(this.session, {
      doing: `read table "${table.name}"`,
      select: `SELECT ${columns.map(quote).join(", ")} FROM ${source.from}`,
      binary: columns.map((name) => kindOf(source.columns.get(name)!) === "binary"),
    });
  }
}
