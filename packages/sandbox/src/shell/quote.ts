import { HoldfastError } from "@holdfast/registry-core";

/** One word for a POSIX shell, which reads it back byte for byte. */
export function shellQuote(word: string): string {
  if (word.includes("\0")) {
    throw new HoldfastError("SANDBOX_INVALID_ARGUMENT", "A command cannot hold a NUL character.");
  }
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** A line for a POSIX shell that runs exactly `argv`. */
export function shellCommand(argv: readonly string[]): string {
  return argv.map(shellQuote).join(" ");
}
