import { foldName } from "../names.js";
import type { Table } from "../schema.js";
import { ABSENT, Dictionary } from "./dictionary.js";
import { unescaped } from "./json.js";

/** `table.column` in each spelling of the table. */
export const qualifiedNames = (table: Table, column: string): string[] =>
  [table.name, ...(table.aliases ?? [])].map((name) => foldName(`${name}.${column}`));

/** An entry as typed, and without the quotes and inner spaces that SQL allows around its parts. */
export function spellingsOf(entry: string): string[] {
  const parts = entry.split(".").map((part) => part.trim().replace(/^["`[](.*)["`\]]$/, "$1"));
  return [foldName(entry), foldName(parts.join("."))];
}

/** Where names are data, there is no end to them. */
const MOST_NAMES_REMEMBERED = 5000;
const REDACTED = 1;

/** The entries of `redact`, and which of them have matched something. */
export class Fields {
  /** Distinct member names met so far. Some may be personal data. */
  readonly memberNames: string[] = [];

  private readonly wanted: Set<string>;
  private readonly matched = new Set<string>();
  private readonly known = new Dictionary();

  constructor(private readonly entries: readonly string[]) {
    this.wanted = new Set(entries.flatMap(spellingsOf));
  }

  matchesColumn(table: Table, column: string): boolean {
    const names = [foldName(column), ...qualifiedNames(table, column)];
    return names.filter((name) => this.match(name)).length > 0;
  }

  matchesMember(bytes: Buffer, start: number, end: number, escaped: boolean): boolean {
    const id = this.known.find(bytes, start, end);
    if (id !== ABSENT) return this.known.has(id, REDACTED);

    const name = escaped ? unescaped(bytes, start, end) : bytes.toString("utf8", start, end);
    const redacted = this.match(foldName(name));
    if (this.known.size < MOST_NAMES_REMEMBERED) {
      this.known.add(bytes, start, end, redacted ? REDACTED : 0);
      this.memberNames.push(name);
    }
    return redacted;
  }

  wants(name: string): boolean {
    return this.wanted.has(foldName(name));
  }

  unmatched(): string[] {
    return this.entries.filter((entry) => !spellingsOf(entry).some((s) => this.matched.has(s)));
  }

  private match(name: string): boolean {
    if (!this.wanted.has(name)) return false;
    this.matched.add(name);
    return true;
  }
}
