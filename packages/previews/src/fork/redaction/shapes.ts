import type { Column, ColumnKind } from "../schema.js";
import { createPermutation } from "./permutation.js";
import { SUBSTRING_LENGTH } from "./values.js";

/** The handles that fit some columns. Columns whose shapes have one name share their handles. */
export interface Shape {
  readonly name: string;
  readonly size: number;
  /** Different numbers below `size` give handles that differ under any collation. */
  format(number: number): string;
}

/** No longer than the shortest substring that it replaces, so a replacement never grows a value. */
export const HANDLE_LENGTH: number = SUBSTRING_LENGTH;

// Without most vowels, so that handles are no words; the first is no hex digit.
const FIRST_CHARACTERS = "ghjkmnpqrstvwxyz";
const CHARACTERS = "0123456789abcdfghjklmnpqrstvwxyz";
export const HANDLE_PATTERN: RegExp = new RegExp(`^[${FIRST_CHARACTERS}][${CHARACTERS}]{7}$`);

export const TEXT_SHAPE: Shape = {
  name: "text",
  size: 2 ** 39,
  format(number) {
    const high = Math.floor(number / 2 ** 30);
    const low = number - high * 2 ** 30;
    return String.fromCharCode(
      FIRST_CHARACTERS.charCodeAt(high >> 5),
      character(high),
      character(low >> 25),
      character(low >> 20),
      character(low >> 15),
      character(low >> 10),
      character(low >> 5),
      character(low),
    );
  },
};

const character = (bits: number): number => CHARACTERS.charCodeAt(bits & 31);

const DAY_SECONDS = 86_400;
// Centuries in which no real record was made, and which pass a check for "in the past".
const FIRST_DAY = Date.UTC(1000, 0, 1);
const DAYS = 328_000;

const instant = (seconds: number): string => new Date(FIRST_DAY + 1000 * seconds).toISOString();

const DATE_SHAPE: Shape = {
  name: "date",
  size: DAYS,
  format: (day) => instant(day * DAY_SECONDS).slice(0, 10),
};

const TIMESTAMP_SHAPE: Shape = {
  name: "timestamp",
  size: DAYS * DAY_SECONDS,
  format: (seconds) => instant(seconds).slice(0, 19).replace("T", " "),
};

const TIME_SHAPE: Shape = {
  name: "time",
  size: DAY_SECONDS,
  format: (seconds) => instant(seconds).slice(11, 19),
};

/** In 240.0.0.0/4, which is reserved. */
const ADDRESS_SHAPE: Shape = {
  name: "address",
  size: 2 ** 28,
  format: (n) => `${240 + (n >> 24)}.${(n >> 16) & 255}.${(n >> 8) & 255}.${n & 255}`,
};

function uuidShape(): Shape {
  const size = 2 ** 48;
  const first = createPermutation(size);
  const second = createPermutation(size);
  const hex = (number: number): string => number.toString(16).padStart(12, "0");
  return {
    name: "uuid",
    size,
    format(number) {
      const a = hex(first(number));
      const b = hex(second(number));
      return `${a.slice(0, 8)}-${a.slice(8)}-4${b.slice(0, 3)}-8${b.slice(3, 6)}-${hex(number)}`;
    },
  };
}

function textShape(length: number): Shape {
  if (length >= HANDLE_LENGTH) return TEXT_SHAPE;
  return {
    name: `text(${length})`,
    size: 36 ** length,
    format: (number) => number.toString(36).padStart(length, "0"),
  };
}

/** Far enough below a type's limit that a sequence can resume above the largest handle. */
const LARGEST_BY_BYTES: Record<number, number> = { 1: 127, 2: 32_767, 4: 2 ** 30 };
const LARGEST_NUMBER = 2 ** 40;
const LARGEST_EXACT_FLOAT = 2 ** 24;
const MOST_DECIMALS = 3;

function largestWhole({ kind, length, scale = 0 }: Column): number {
  if (kind === "float") return LARGEST_EXACT_FLOAT;
  if (length === undefined) return LARGEST_NUMBER;
  if (kind === "integer") return LARGEST_BY_BYTES[length] ?? LARGEST_NUMBER;
  return Math.min(LARGEST_NUMBER, 10 ** Math.max(0, length - scale) - 1);
}

function numberShape(columns: readonly Column[]): Shape {
  const largest = Math.min(...columns.map(largestWhole));
  const decimals = Math.max(0, Math.min(MOST_DECIMALS, ...columns.map(({ scale = 0 }) => scale)));
  const unit = 10 ** decimals;
  return {
    name: `number(${largest},${decimals})`,
    size: Math.min(LARGEST_NUMBER, (largest + 1) * unit - 1),
    format: (number) => String((number + 1) / unit),
  };
}

export const isNumeric = ({ kind }: Column): boolean =>
  kind === "integer" || kind === "decimal" || kind === "float";

export const isTextual = ({ kind }: Column): boolean =>
  kind === "text" || kind === "json" || kind === "binary" || kind === "any";

export const isAddress = ({ type }: Column): boolean => /^(inet|cidr)$/i.test(type);

const WITHOUT_TEXT =
  /^(\w*range|interval|money|point|bit|(small|big)?int(eger)?|numeric|real|double|date|time(stamp)?)\b/i;

/** Also arrays, XML and types that are not known here: a text handle may stand inside them. */
export const takesText = (column: Column): boolean =>
  isTextual(column) ||
  (column.kind === "other" &&
    !column.enumerated &&
    !isAddress(column) &&
    !WITHOUT_TEXT.test(column.type));

export const isTextArray = ({ kind, type }: Column): boolean =>
  kind === "other" && /^(text|citext|varchar|character varying)\[\]$/i.test(type);

/** The shortest declared length among the columns of text or bytes. */
export function textLimit(columns: readonly Column[]): number {
  return Math.min(...columns.filter(isTextual).map(({ length }) => length ?? Infinity));
}

/** One shape for columns that are linked by foreign keys. Undefined if no handle fits them. */
export function shapeOf(columns: readonly Column[]): Shape | undefined {
  const typed = columns.filter((column) => !isTextual(column) && !isTextArray(column));
  if (typed.length === 0) return textShape(textLimit(columns));
  if (typed.every(isNumeric)) return numberShape(columns);

  const shape = typedShape(typed);
  return shape && shape.format(shape.size - 1).length <= textLimit(columns) ? shape : undefined;
}

function typedShape(columns: readonly Column[]): Shape | undefined {
  const allOf = (...kinds: ColumnKind[]): boolean => columns.every((c) => kinds.includes(c.kind));
  if (allOf("uuid")) return uuidShape();
  if (allOf("timestamp")) return TIMESTAMP_SHAPE;
  if (allOf("date", "timestamp")) return DATE_SHAPE;
  if (allOf("time")) return TIME_SHAPE;
  if (columns.every(isAddress)) return ADDRESS_SHAPE;
  return undefined;
}
