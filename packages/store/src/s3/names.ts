// S3 servers differ on `..`, `//`, `a` beside `a/b`, and where a slash sorts. So a key becomes one
// flat name, in a code that keeps the order of keys and their prefixes.

/** SeaweedFS and MinIO take 255 bytes between slashes. */
const FULL_SEGMENT = /.{240}(?=.)/g;
const CONTINUED = "~/";
const ESCAPED = /[!.=_~]([0-9a-f]{2})/g;

export function objectNameOf(key: string): string {
  return Buffer.from(key)
    .toString("latin1")
    .replace(/[^A-Za-z0-9-]/g, (byte) => markOf(byte) + Buffer.from(byte, "latin1").toString("hex"))
    .replace(FULL_SEGMENT, `$&${CONTINUED}`);
}

/** Gives nothing for a name that is not one of ours. */
export function keyOf(name: string): string | undefined {
  const bytes = name
    .replaceAll(CONTINUED, "")
    .replace(ESCAPED, (_, hex: string) => Buffer.from(hex, "hex").toString("latin1"));
  const key = Buffer.from(bytes, "latin1").toString();
  return objectNameOf(key) === name ? key : undefined;
}

/** A character from the same gap between the plain ones, so that the escape sorts as its byte. */
function markOf(byte: string): string {
  if (byte < "-") return "!";
  if (byte < "0") return ".";
  if (byte < "A") return "=";
  return byte < "a" ? "_" : "~";
}
