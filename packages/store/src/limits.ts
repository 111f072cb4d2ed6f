/** What every implementation of the store accepts. A key must fit a PostgreSQL index entry. */
export const STORE_LIMITS = {
  keyBytes: 2048,
  value: { depth: 256, bytes: 16 * 1024 * 1024 },
} as const;

/** Short enough that the escaped path fits every common file system. */
export const FILE_KEY_BYTES = 255;

/** In UTF-8, for one unit of a string's length. */
const MOST_BYTES_PER_UNIT = 3;

// Databases cut text at a NUL or refuse it, and UTF-8 turns every lone surrogate into U+FFFD.
// Either would make two keys one.
const UNSTORABLE = /\p{Surrogate}/u;

/** Says why `text` cannot be part of a key, as a phrase that follows its name. */
export function textProblem(text: unknown): string | undefined {
  if (typeof text !== "string") return "must be a string";
  if (text.includes("\0")) return "cannot contain NUL";
  return UNSTORABLE.test(text) ? "cannot contain a lone surrogate" : undefined;
}

export function keyProblem(key: unknown, maxBytes: number): string | undefined {
  if (key === "") return "cannot be empty";
  const mayBeTooLong = typeof key === "string" && key.length * MOST_BYTES_PER_UNIT > maxBytes;
  const tooLong = mayBeTooLong && Buffer.byteLength(key) > maxBytes;
  return tooLong ? `cannot be longer than ${maxBytes} bytes` : textProblem(key);
}
