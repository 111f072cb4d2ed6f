import { Scratch, withRoomFor } from "./bytes.js";
import { Dictionary } from "./dictionary.js";

/** A redacted string of at least this many characters is looked for everywhere (PV-41). */
export const SUBSTRING_LENGTH = 8;

/** Flags in the dictionary. A value with none only has a handle, or must not be used as one. */
export const PLAIN = 0;
/** Replaced wherever it occurs. */
export const SUBSTRING = 1;
/** Replaced in keys, as a whole value or a delimited segment. */
export const SEGMENT = 2;
export const SECRET: number = SUBSTRING | SEGMENT;
/** A key that changes, so an equal string in a document changes with it. */
export const CHANGED_KEY = 4;

/** Shorter numbers (ages, counts) say nothing by themselves, and would match half of all keys. */
const TELLING_DIGITS = 5;
const UUID_LENGTH = 36;

const ESCAPED_CHARACTER = /["'\\&<>]/;

/** As it is written in an hstore, in a composite value, in SQL and in XML. */
function escapedSpellingsOf(text: string): string[] {
  return [
    text.replace(/["\\]/g, "\\$&"),
    text.replace(/["\\]/g, "$&$&"),
    text.replaceAll("'", "''"),
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
  ];
}

/** Everything gathered from the source. It is only ever in memory. */
export class Values {
  readonly dictionary: Dictionary = new Dictionary();
  /** Counts repeats too: it tells whether there are any, and whether more have come. */
  secretsAdded = 0;
  mayHoldUuids = false;

  private readonly scratch = new Scratch();
  /** By the id of a value's folded form, 1 + the id of the spelling that stands for it. */
  private spellings = new Uint32Array(0);

  add(value: string | Uint8Array, flags: number = PLAIN): number {
    const length = this.scratch.load(value);
    return this.dictionary.add(this.scratch.bytes, 0, length, flags);
  }

  find(value: string | Uint8Array): number {
    const length = this.scratch.load(value);
    return this.dictionary.find(this.scratch.bytes, 0, length);
  }

  addSecret(value: string | Uint8Array): void {
    const core = typeof value === "string" ? value.trim() : value;
    if (core.length === 0) return;
    const flag = core.length < SUBSTRING_LENGTH ? SEGMENT : SUBSTRING;
    // Copies are made without the padding; digests, often with it.
    if (core !== value) this.add(value, flag);
    this.add(core, flag);
    // Programs keep and hash e-mail addresses in lower case.
    const lower = typeof core === "string" && core.includes("@") ? core.toLowerCase() : core;
    if (lower !== core) this.add(lower, flag);
    if (flag === SUBSTRING && typeof core === "string" && ESCAPED_CHARACTER.test(core)) {
      for (const spelling of escapedSpellingsOf(core)) this.add(spelling, flag);
    }
    this.secretsAdded++;
    this.mayHoldUuids ||= core.length === UUID_LENGTH;
  }

  addSecretNumber(digits: string): void {
    if (digits.length < TELLING_DIGITS) this.add(digits);
    else this.addSecret(digits);
  }

  /** One id for all spellings that a collation folds to `folded`: that of the first one met. */
  addSpelling(spelling: string, folded: string): number {
    const foldedId = this.add(folded);
    this.spellings = withRoomFor(this.spellings, foldedId);
    this.spellings[foldedId] ||= this.add(spelling) + 1;
    return this.spellings[foldedId]! - 1;
  }
}
