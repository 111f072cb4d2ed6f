import type { ForkWriter, TableCopy } from "../../fork/driver.js";
import type { Schema } from "../../fork/schema.js";
import { describeEntry, OMIT_REMEDY } from "./blueprint.js";
import type { SourceTable } from "./catalog.js";
import { stateOf } from "./errors.js";
import { openForkSession } from "./fork-database.js";
import { checkLinks } from "./link-check.js";
import { loadRows } from "./load-rows.js";
import type { DumpEntry } from "./pg-dump.js";
import { resumeSequence } from "./sequences.js";
import { quote, type Session } from "./session.js";
import type { Source } from "./source.js";

const NOT_PERMITTED = "42501";
const NAME_OR_RIGHTS_PROBLEM = /^42/;

/** From 3,000 rows a table: enough to plan with, at a fraction of the cost of the usual 30,000. */
const QUICK_STATISTICS = { default_statistics_target: "10" };

/** These depend on other tables, or on objects that are made after a table's own ANALYZE. */
const HAS_LATE_STATISTICS = `relkind = 'm' AND relispopulated
  OR relkind IN ('r', 'p') AND relhassubclass AND NOT relispartition
  OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = c.oid)`;

/** An extension's SECURITY DEFINER functions would run with its installer's rights. */
const CLOSE_DEFINER_FUNCTIONS = `
  DO $$ DECLARE routine regprocedure; BEGIN
    FOR routine IN SELECT oid FROM pg_proc WHERE prosecdef LOOP
      EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', routine);
    END LOOP;
  END $$`;

export interface WriterSessions {
  /** These two are of the fork's own login. */
  readonly fork: Session;
  readonly indexer: Session;
  readonly admin: Session;
}

export class PostgresWriter implements ForkWriter {
  readonly indexesMeanwhile: boolean;
  private readonly source: Source;
  private readonly fork: Session;
  private readonly indexer: Session;
  private readonly admin: Session;
  /** What is left of the post-data, in its order. */
  private readonly pending: Set<DumpEntry>;
  private indexing: Promise<void> = Promise.resolve();

  constructor(source: Source, sessions: WriterSessions) {
    this.source = source;
    this.fork = sessions.fork;
    this.indexer = sessions.indexer;
    this.admin = sessions.admin;
    // A function in a check may read the table's parents, which must then be loaded first.
    this.indexesMeanwhile = !source.preData.some(({ type }) => type === "FUNCTION");
    this.pending = new Set(source.postData);
  }

  async begin(): Promise<void> {
    const { fork, indexer, source } = this;
    await fork.set({ check_function_bodies: "off", synchronous_commit: "off" });
    for (const entry of source.preData) await this.create(entry);
    const quoting = this.take(({ type }) => type === "SETTING");
    for (const entry of quoting) await this.create(entry, indexer);
    const settings = {
      // Functions in checks, indexes and views may name things without their schema.
      search_path: source.settings.search_path!,
      synchronous_commit: "off",
      // A parent's ANALYZE waits for as long as a table that inherits from it is being loaded.
      lock_timeout: "0",
    };
    await Promise.all([fork.set(settings), indexer.set({ ...settings, ...QUICK_STATISTICS })]);
  }

  async copy(copy: TableCopy): Promise<void> {
    const { snapshot } = this.source;
    await loadRows(snapshot, this.fork, copy, { mayLock: this.indexesMeanwhile });
    // The server indexes this table while the next one is loaded. A failure is met in `finish`.
    const table = snapshot.catalog.tables.get(copy.table.name)!;
    this.indexing = this.indexing.then(() => this.index(table));
    this.indexing.catch(() => {});
  }

  async finish(schema: Schema): Promise<void> {
    const { fork, source } = this;
    // The snapshot holds back the source's vacuum and its migrations, so it goes at once.
    await source.snapshot.session.close();
    await this.indexing;

    // Enabled last, since forced policies would hide rows from the checks and the views.
    const rowSecurity = this.take(({ type }) => type === "ROW SECURITY");
    for (const entry of this.pending) await this.create(entry);
    for (const position of source.sequences) await resumeSequence(fork, position);
    await checkLinks(fork, source.snapshot.catalog, schema);
    await this.analyzeTheRest();
    for (const entry of rowSecurity) await this.create(entry);
    await this.copySettings();
  }

  private take(test: (entry: DumpEntry) => boolean): DumpEntry[] {
    const taken = [...this.pending].filter(test);
    for (const entry of taken) this.pending.delete(entry);
    return taken;
  }

  private async index({ table, relation }: SourceTable): Promise<void> {
    const { indexer, source } = this;
    const doing = `finish table "${table.name}"`;
    for (const sql of source.searchVectorStatements.get(table.name) ?? []) {
      await indexer.query(doing, sql);
    }
    // The indexes of partitions must be attached in the dump's own order.
    if (relation.kind === "r") {
      const entries = this.take((entry) => isIndexOf(entry, relation.sql));
      for (const entry of entries) await this.create(entry, indexer);
    }
    await indexer.query(doing, `ANALYZE ${relation.sql}`);
  }

  private async create(entry: DumpEntry, session: Session = this.fork): Promise<void> {
    const step = {
      doing: `carry ${describeEntry(entry)}`,
      code: "OBJECT_NOT_CARRIED",
      passingCode: "FORK_FAILED",
      remedy: OMIT_REMEDY,
    };
    try {
      await session.client.query(entry.sql);
    } catch (error) {
      const state = stateOf(error) ?? "";
      // What it comments on was left out, or is an extension's.
      if (entry.type === "COMMENT" && NAME_OR_RIGHTS_PROBLEM.test(state)) return;
      if (entry.type !== "EXTENSION" || state !== NOT_PERMITTED) {
        throw session.failure(error, step);
      }
      // Extensions come before any code of the source's, so none can run with these rights.
      const { database } = this.fork.address;
      const address = { ...this.admin.address, database };
      const installer = await openForkSession(address, database, this.admin.signal);
      await installer
        .query(step, `${entry.sql};\n${CLOSE_DEFINER_FUNCTIONS}`)
        .finally(() => installer.close());
    }
  }

  private async analyzeTheRest(): Promise<void> {
    const doing = "gather statistics";
    const relations = await this.fork.query<{ name: string }>(
      doing,
      `SELECT c.oid::regclass::text AS name FROM pg_class c
       WHERE pg_get_userbyid(relowner) = current_user AND (${HAS_LATE_STATISTICS})`,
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

function isIndexOf({ type, sql }: DumpEntry, table: string): boolean {
  if (type === "INDEX") return sql.includes(` ON ${table} USING `);
  return type === "CONSTRAINT" && sql.includes(`ALTER TABLE ONLY ${table}\n`);
}
