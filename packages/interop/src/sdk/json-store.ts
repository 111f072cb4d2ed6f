import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { extractErrorCode } from "./error-runtime.js";
import { safeParseJson } from "./utilities.js";

/** A file that is not JSON gives the fallback too, with `exists: true`. */
export async function readJsonFileWithFallback(
  file: string,
  fallback: unknown,
): Promise<{ value: unknown; exists: boolean }> {
  try {
    const text = new TextDecoder().decode(await readFile(file));
    return { value: safeParseJson(text) ?? fallback, exists: true };
  } catch (error) {
    if (extractErrorCode(error) === "ENOENT") return { value: fallback, exists: false };
    throw error;
  }
}

/** Only its owner can read the file. */
export async function writeJsonFileAtomically(file: string, value: unknown): Promise<void> {
  const text = `${JSON.stringify(value, null, 2)}\n`;
  const draft = `${file}.${randomUUID()}.tmp`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
