/** Text that a careless shell, option parser or line-based format would change. */
export const ODD_TEXTS: readonly string[] = [
  "  two  words ",
  `it's "quoted"`,
  "first\nsecond\n\n",
  "carriage\r\nreturn\r",
  "$(echo ran) `echo ran` $HOME",
  "--help",
  "-n",
  String.raw`back\slash\n %s * # a=b`,
  "é ж 漢 🦀",
  "",
];

export const ODD_NAMES: readonly string[] = [
  "two words",
  `it's "quoted"`,
  "first\nsecond",
  "$(echo ran)",
  "-rf",
  "é ж 漢",
];

/** Every byte value, in more bytes than a pipe holds. */
export const BINARY: Buffer = Buffer.alloc(
  300_000,
  Uint8Array.from({ length: 257 }, (_, index) => index % 256),
);

/** What `printf '%s\0'` prints for these. */
export function nulTerminated(texts: readonly string[]): string {
  return texts.map((text) => `${text}\0`).join("");
}
