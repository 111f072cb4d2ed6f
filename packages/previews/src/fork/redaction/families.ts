import type { Cell, Column, Schema } from "../schema.js";
import { isNumeric, type Shape, shapeOf, textLimit } from "./shapes.js";

const NUMBER = /^\s*([+-]?)0*(\d+)(?:\.(\d*))?\s*$/;

/** A column and all that foreign keys link it to. What they hold equal must stay equal. */
export class Family {
  readonly shape: Shape | undefined;
  /** The most characters or bytes that every one of them takes. */
  readonly limit: number;
  readonly ignoresCase: boolean;
  private readonly ignoresPadding: boolean;
  private readonly comparesAsNumber: boolean;
  private readonly tellsNumbersFromText: boolean;

  constructor(
    readonly columns: readonly Column[],
    /** The ones that refer to no other, or all of them in a cycle. They hold every value. */
    readonly roots: readonly Column[],
    /** Some column is in a primary, unique or foreign key. */
    readonly isKey: boolean,
  ) {
    this.shape = shapeOf(columns);
    this.limit = textLimit(columns);
    this.ignoresCase = roots.some(
      ({ kind, type, collation = "" }) =>
        kind === "uuid" || /nocase|case-insensitive|citext/i.test(`${collation} ${type}`),
    );
    this.ignoresPadding = roots.some(
      ({ type, collation = "" }) =>
        /rtrim/i.test(collation) || /^(bpchar|character\s*\(|character$|char\s*\()/.test(type),
    );
    this.comparesAsNumber = roots.every(isNumeric);
    this.tellsNumbersFromText = roots.every(({ kind }) => kind === "any");
  }

  /** One text for cells that are equal but for their type, their padding or their zeros. */
  spellingOf(cell: Exclude<Cell, Uint8Array | null>): string {
    if (typeof cell !== "string") return this.tellsNumbersFromText ? `\0${cell}` : String(cell);
    if (this.comparesAsNumber) return plainNumber(cell);
    return this.ignoresPadding ? withoutTrailing(" ", cell) : cell;
  }

  /** One text for spellings that the collation holds equal. */
  fold(spelling: string): string {
    if (!this.ignoresCase) return spelling;
    // SQLite's NOCASE knows only ASCII: "É" and "é" are two keys there.
    const asciiOnly = this.roots.some(({ collation = "" }) => /^nocase$/i.test(collation));
    if (!asciiOnly) return spelling.toLowerCase();
    return spelling.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  }
}

function withoutTrailing(character: string, text: string): string {
  let end = text.length;
  while (text[end - 1] === character) end--;
  return text.slice(0, end);
}

const LONGEST_NUMBER = 200;

function plainNumber(text: string): string {
  const parts = text.length <= LONGEST_NUMBER ? NUMBER.exec(text) : null;
  if (!parts) return text;
  const fraction = withoutTrailing("0", parts[3] ?? "");
  return `${parts[1] === "-" ? "-" : ""}${parts[2]}${fraction && `.${fraction}`}`;
}

export function familiesOf(schema: Schema): Map<Column, Family> {
  const tables = new Map(schema.tables.map((table) => [table.name, table]));
  const columnOf = (table: string, name: string | undefined): Column | undefined =>
    tables.get(table)?.columns.find((column) => column.name === name);

  const linked = new Map(schema.tables.flatMap((table) => table.columns.map((c) => [c, [c]])));
  const children = new Set<Column>();
  const keys = new Set<Column | undefined>();
  for (const table of schema.tables) {
    const declared = [...table.uniqueKeys, ...table.foreignKeys].flatMap((key) => key.columns);
    for (const name of [...table.primaryKey, ...declared]) keys.add(columnOf(table.name, name));

    for (const key of table.foreignKeys) {
      for (const [part, name] of key.columns.entries()) {
        const child = columnOf(table.name, name);
        const parent = columnOf(key.parent, key.parentColumns[part]);
        if (!child || !parent || child === parent) continue;
        children.add(child);
        const joined = [...new Set([...linked.get(parent)!, ...linked.get(child)!])];
        for (const column of joined) linked.set(column, joined);
      }
    }
  }

  const families = new Map<Column, Family>();
  for (const columns of new Set(linked.values())) {
    const roots = columns.filter((column) => !children.has(column));
    const isKey = columns.some((column) => keys.has(column));
    const family = new Family(columns, roots.length > 0 ? roots : columns, isKey);
    for (const column of columns) families.set(column, family);
  }
  return families;
}
