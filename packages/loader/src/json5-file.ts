import { readFile, stat } from "node:fs/promises";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import JSON5 from "json5";

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** Reads a JSON5 file. Every error names the file, and a syntax error its line and column. */
export async function readJson5File(file: string, options: { maxBytes: number }): Promise<unknown> {
  const text = decode(file, await readBounded(file, options.maxBytes));
  try {
    return parse(text);
  } catch (cause) {
    const { lineNumber, columnNumber } = cause as { lineNumber: number; columnNumber: number };
    const reason = messageOf(cause).replace(/^JSON5: | at \d+:\d+$/g, "");
    throw new HoldfastError("INVALID_JSON", `${file}:${lineNumber}:${columnNumber}: ${reason}.`, {
      remedy: "Look for a missing comma, quote or bracket there or just before.",
    });
  }
}

/** Most of these files are plain JSON, which the built-in parser reads many times faster. */
function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return JSON5.parse(text);
  }
}

async function readBounded(file: string, maxBytes: number): Promise<Uint8Array> {
  const stats = await stat(file).catch(unreadable);
  if (!stats.isFile()) unreadable("it is not a file");
  if (stats.size > maxBytes) {
    const problem = `${file} has ${stats.size} bytes, and the limit is ${maxBytes}.`;
    throw new HoldfastError("FILE_TOO_LARGE", problem, { remedy: "Make it smaller." });
  }
  return readFile(file).catch(unreadable);

  function unreadable(cause: unknown): never {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") {
      const remedy = "Create it, or correct the path.";
      throw new HoldfastError("FILE_NOT_FOUND", `${file} does not exist.`, { remedy, cause });
    }
    throw new HoldfastError("FILE_UNREADABLE", `${file} cannot be read: ${messageOf(cause)}.`, {
      remedy: "Check the path and its permissions.",
      cause,
    });
  }
}

function decode(file: string, bytes: Uint8Array): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    const remedy = "Save it as UTF-8.";
    throw new HoldfastError("INVALID_JSON", `${file} is not UTF-8 text.`, { remedy });
  }
}
