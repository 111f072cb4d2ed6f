import type { CellBatch, KeyBatch, KeyRequest, Snapshot } from "../../fork/driver.js";
import type { Table } from "../../fork/schema.js";
import type { SchemaObject } from "./catalog.js";
import { packColumns, PackedBatch } from "./cells.js";
import { readForeignKeys } from "./foreign-keys.js";
import { columnOf, KeyReader } from "./keys.js";
import { accessOf, pagesOf } from "./pages.js";
import type { OpenSource } from "./source.js";
import { readTable, type SourceTable } from "./tables.js";

export class SqliteSnapshot implements Snapshot {
  readonly schema: { readonly tables: readonly SourceTable[] };
  readonly definitions: readonly SchemaObject[];
  readonly warnings: readonly string[];
  readonly #source: OpenSource;

  static async read(source: OpenSource, objects: readonly SchemaObject[]): Promise<SqliteSnapshot> {
    const unlinked: SourceTable[] = [];
    for (const object of objects) {
      const isListed =
        object.type === "table" && !object.refills && object.virtual?.content !== "none";
      if (isListed) unlinked.push(await readTable(source.connection, object));
    }
    const tables: SourceTable[] = [];
    const warnings: string[] = [];
    for (const table of unlinked) {
      const foreignKeys = await readForeignKeys(source.connection, table, unlinked, warnings);
      tables.push({ ...table, foreignKeys });
    }
    return new SqliteSnapshot(source, objects, tables, warnings);
  }

  private constructor(
    source: OpenSource,
    objects: readonly SchemaObject[],
    tables: SourceTable[],
    warnings: string[],
  ) {
    this.#source = source;
    this.definitions = objects;
    this.schema = { tables };
    this.warnings = warnings;
  }

  /** The engine's table, with what only the driver knows of it. */
  sourceOf(table: Table): SourceTable {
    return {
      ...this.schema.tables.find(({ name }) => name === table.name)!,
      ...table,
    } as SourceTable;
  }

  async *scanKeys(table: Table, keys: readonly KeyRequest[]): AsyncIterable<KeyBatch> {
    const source = this.sourceOf(table);
    const reader = new KeyReader(source, keys, this.#source.isUtf8);
    const columns = [...new Set(keys.flatMap((key) => key.columns))];
    for await (const [rows, ...arrays] of this.#read<Uint8Array>(source, columns, reader.select)) {
      yield reader.read(rows, arrays);
    }
  }

  async *scan(table: Table, columns: readonly string[]): AsyncIterable<CellBatch> {
    const source = this.sourceOf(table);
    const select = packColumns(
      source,
      columns.map((name) => columnOf(source, name)),
    );
    for await (const [rows, ...arrays] of this.#read<string>(source, columns, select)) {
      yield new PackedBatch(rows, arrays);
    }
  }

  /** SQLite reads the next page while the caller works on this one. */
  async *#read<Packed>(
    table: SourceTable,
    names: readonly string[],
    select: string,
  ): AsyncIterable<[rows: number, ...arrays: Packed[]]> {
    const connection = this.#source.connection.about("table", table.name);
    const { from, address } = accessOf(table);
    const sql = `SELECT count(*), ${select} FROM ${from} WHERE ${address} BETWEEN ? AND ?`;
    const columns = names.map((name) => columnOf(table, name));

    let previous: Promise<[number, ...Packed[]]> | undefined;
    for await (const { first, last } of pagesOf(connection, table, columns)) {
      const next = connection.row<[number, ...Packed[]]>(sql, first, last);
      // Nobody awaits it if the caller stops first.
      next.catch(() => {});
      if (previous) yield previous;
      previous = next;
    }
    if (previous) yield previous;
  }
}
