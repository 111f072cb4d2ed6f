import type { SchemaObject } from "./catalog.js";
import { foldCase, inFork, locateTokens, type Token, unquote } from "./sql.js";

/**
 * Statements that fill the full-text index `name` as its insert triggers would have, had the
 * fork's rows been inserted one by one. Empty unless each is one plain `INSERT ... VALUES`.
 */
export function refillsOf(name: string, objects: readonly SchemaObject[]): string[] {
  const refills = objects
    .filter(({ type }) => type === "trigger")
    .map(({ sql }) => new Trigger(sql))
    .filter((trigger) => trigger.event === "insert" && trigger.mentionsOf(name).length > 0)
    .map((trigger) => refillOf(name, trigger));
  return refills.every((refill) => refill !== undefined) ? refills : [];
}

export const isInTrigger = (name: string, objects: readonly SchemaObject[]): boolean =>
  objects.some(({ type, sql }) => type === "trigger" && new Trigger(sql).mentionsOf(name).length);

function refillOf(name: string, trigger: Trigger): string | undefined {
  const { words, body } = trigger;
  const [target, ...others] = trigger.mentionsOf(name);
  const dependsOnItsMoment = ["instead", "last_insert_rowid", "raise"].some((word) =>
    words.includes(word),
  );
  if (others.length > 0 || words[target! - 1] !== "into" || dependsOnItsMoment) return undefined;

  const values = words[target! + 1] === "(" ? trigger.closing(target! + 1) + 1 : target! + 1;
  if (words[values] !== "values") return undefined;
  const end = trigger.closing(values + 1);
  if (words[end + 1] !== ";") return undefined;

  const on = words.indexOf("on");
  const table = trigger.nameAt(words[on + 2] === "." ? on + 3 : on + 1);
  const when = words.indexOf("when");
  const condition = when !== -1 && when < body ? trigger.text(when + 1, body) : "1";
  // Under the name `new`, the table's rows fit the trigger's own expressions.
  return `INSERT OR REPLACE INTO ${inFork(name)} ${trigger.text(target! + 1, values)}
    SELECT ${trigger.text(values + 2, end)} FROM ${inFork(table)} AS new WHERE ${condition}`;
}

class Trigger {
  /** In lower case, and with their quotes, so that a name is not taken for a keyword. */
  readonly words: readonly string[];
  readonly event: string | undefined;
  /** The place of `BEGIN`. */
  readonly body: number;
  readonly #sql: string;
  readonly #tokens: readonly Token[];

  constructor(sql: string) {
    this.#sql = sql;
    this.#tokens = locateTokens(sql);
    this.words = this.#tokens.map(({ text }) => foldCase(text));
    this.event = this.words.find((word) => ["insert", "update", "delete"].includes(word));
    this.body = this.words.findIndex((word, at) => word === "begin" && this.words[at - 1] !== ".");
  }

  nameAt(place: number): string {
    return unquote(this.#tokens[place]!.text);
  }

  mentionsOf(name: string): number[] {
    const isName = (place: number): boolean => foldCase(this.nameAt(place)) === foldCase(name);
    return [...this.words.keys()].filter((place) => place > this.body && isName(place));
  }

  /** The place of the parenthesis that closes the one at `open`. */
  closing(open: number): number {
    let place = open + 1;
    while (place < this.words.length && this.words[place] !== ")") {
      place = 1 + (this.words[place] === "(" ? this.closing(place) : place);
    }
    return place;
  }

  /** As written, up to but not including `end`. */
  text(start: number, end: number): string {
    return this.#sql.slice(this.#tokens[start]!.offset, this.#tokens[end]!.offset);
  }
}
