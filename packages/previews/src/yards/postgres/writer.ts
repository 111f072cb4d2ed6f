import { HoldfastError } from "@holdfast/registry-core";
import type { ForkWriter, TableCopy } from "../../fork/driver.js";
import type { ForeignKey, Schema } from "../../fork/schema.js";
import { describeEntry, OMIT_REMEDY } from "./blueprint.js";
import type { SourceTable } from "./catalog.js";
import { stateOf } from "./errors.js";
import { openForkSession } from "./fork-database.js";
import { linkExpressions } from "./keys.js";
import { loadRows } from "./load-rows.js";
import type { DumpEntry } from "./pg-dump.js";
import { resumeSequence } from "./sequences.js";
import { quote, type Session } from "./session.js";
import type { Source } from "./source.js";

const NOT_PERMITTED = "42501";
const NAME_OR_RIGHTS_PROBLEM = /^42/;

/** Materialised views, indexes on expressions and extended statistics come after the load. */
const HAS_DERIVED_STATISTICS = `relkind = 'm' AND relispopulated
  OR EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indexprs IS NOT NULL)
  OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = c.oid)`;

/** An extension's SECURITY DEFINER functions would run with its installer's rights. */
const CLOSE_DEFINER_FUNCTIONS = `
  DO $$ DECLARE routine regprocedure; BEGIN
    FOR routine IN SELECT oid FROM pg_proc WHERE prosecdef LOOP
      EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', routine);
    END LOOP;
  END $$`;

/** Builds the fork through `fork`, a session of the fork's own login. */
export class PostgresWriter implements ForkWriter {
  private readonly source: Source;
  private readonly fork: Session;
  private readonly admin: Session;

  constructor(source: Source, sessions: { fork: Session; admin: Session }) {
    this.source = source;
    this.fork = sessions.fork;
    this.admin = sessions.admin;
  }

  async begin(): Promise<void> {
    const { fork, source } = this;
    await fork.set({ check_function_bodies: "off", synchronous_commit: "off" });
    for (const entry of source.preData) await this.create(entry);
    // Functions in checks, indexes and views may name things without their schema.
    await fork.set({ search_path: source.settings.search_path! });
  }

  copy(copy: TableCopy): Promise<void> {
    return loadRows(this.source.snapshot, this.fork, copy);
  }

  async finish(schema: Schema): Promise<void> {
    const { fork, source } = this;
    // The snapshot holds back the source's vacuum and its migrations, so it goes at once.
    await source.snapshot.session.close();
    for (const sql of source.searchVectorStatements) await fork.query("fill search columns", sql);
    // Before the foreign keys and views, whose plans depend on it.
    await this.analyze("relkind IN ('r', 'p') AND NOT relispartition");

    // Enabled last, since forced policies would hide rows from the checks and the views.
    const hidesRows = ({ type }: DumpEntry): boolean => type === "ROW SECURITY";
    for (const entry of source.postData.filter((it) => !hidesRows(it))) await this.create(entry);
    for (const position of source.sequences) await resumeSequence(fork, position);
    for (const table of schema.tables) {
      const child = source.snapshot.catalog.tables.get(table.name)!;
      for (const foreignKey of table.foreignKeys) await this.check(child, foreignKey);
    }
    await this.analyze(HAS_DERIVED_STATISTICS);
    for (const entry of source.postData.filter(hidesRows)) await this.create(entry);
    await this.copySettings();
  }

  private async create(entry: DumpEntry): Promise<void> {
    const step = {
      doing: `carry ${describeEntry(entry)}`,
      code: "OBJECT_NOT_CARRIED",
      remedy: OMIT_REMEDY,
    };
    try {
      await this.fork.client.query(entry.sql);
    } catch (error) {
      const state = stateOf(error) ?? "";
      // What it comments on was left out, or is an extension's.
      if (entry.type === "COMMENT" && NAME_OR_RIGHTS_PROBLEM.test(state)) return;
      if (entry.type !== "EXTENSION" || state !== NOT_PERMITTED) {
        throw this.fork.failure(error, step);
      }
      // Extensions come before any code of the source's, so none can run with these rights.
      const { database } = this.fork.address;
      const address = { ...this.admin.address, database };
      const session = await openForkSession(address, database, this.admin.signal);
      await session
        .query(step, `${entry.sql};\n${CLOSE_DEFINER_FUNCTIONS}`)
        .finally(() => session.close());
    }
  }

  /** PostgreSQL has checked the keys that are declared and valid, as it added them. */
  private async check(child: SourceTable, foreignKey: ForeignKey): Promise<void> {
    if (!foreignKey.undeclared && child.links.get(foreignKey.name)?.validated) return;
    const ends = { child, parent: this.source.snapshot.catalog.tables.get(foreignKey.parent)! };
    const keysOf = (side: "child" | "parent"): string => {
      const parts = linkExpressions(foreignKey, ends, side);
      const list = parts.map((part, place) => `(${part})::text COLLATE "C" AS k${place}`);
      return `(SELECT ${list.join(", ")} FROM ${ends[side].from}) ${side}`;
    };
    const equal = foreignKey.columns.map((_, place) => `child.k${place} = parent.k${place}`);
    const subject = `foreign key "${foreignKey.name}" of table "${child.table.name}"`;
    const dangling = await this.fork.query(
      `check ${subject}`,
      `SELECT FROM ${keysOf("child")} WHERE child IS NOT NULL
       AND NOT EXISTS (SELECT FROM ${keysOf("parent")} WHERE ${equal.join(" AND ")}) LIMIT 1`,
    );
    if (dangling.length === 0) return;
    throw new HoldfastError("CONSTRAINT_NOT_MET", `A row of the fork breaks ${subject}.`);
  }

  private async analyze(condition: string): Promise<void> {
    const doing = "gather statistics";
    const relations = await this.fork.query<{ name: string }>(
      doing,
      `SELECT c.oid::regclass::text AS name FROM pg_class c
       WHERE pg_get_userbyid(relowner) = current_user AND (${condition})`,
    );
    for (const { name } of relations) await this.fork.query(doing, `ANALYZE ${name}`);
  }

  private async copySettings(): Promise<void> {
    const { fork, source } = this;
    await fork.set(source.settings);
    for (const name of Object.keys(source.settings)) {
      const sql = `ALTER DATABASE ${quote(fork.address.database)} SET ${quote(name)} FROM CURRENT`;
      await fork.query(`carry the setting ${name}`, sql);
    }
  }
}
