import { access, constants, stat } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { notADatabase, SqliteFailure, unreadable } from "./errors.js";
import type { Connection, SqliteThread } from "./thread.js";

const SMALLEST_PAGE = 512;

export interface OpenSource {
  /** The fork is `main`, and the source is attached as `source`, in one open transaction. */
  readonly connection: Connection;
  readonly isUtf8: boolean;
}

export const fileUrl = (path: string, mode: "ro" | "rw" | "memory"): string =>
  `${pathToFileURL(path).href}?mode=${mode}`;

/** Never opens the file: closing it would drop every lock that this process has on it. */
export async function checkSource(path: string): Promise<void> {
  const stats = await access(path, constants.R_OK)
    .then(() => stat(path))
    .catch(({ code }: NodeJS.ErrnoException) => {
      throw code === "ENOENT" || code === "ENOTDIR"
        ? unreadable(path, "does not exist", "Check the path.")
        : unreadable(path, `cannot be read (${code})`, "Check its permissions and its folder's.");
    });
  // SQLite would take a file of one byte for an empty database.
  if (!stats.isFile() || (stats.size > 0 && stats.size < SMALLEST_PAGE)) throw notADatabase(path);
}

/** Begins the snapshot. Being read-only, the connection cannot checkpoint or recover the source. */
export async function openSource(
  thread: SqliteThread,
  path: string,
  forkUrl: string,
): Promise<OpenSource> {
  const sourceUrl = fileUrl(path, "ro");
  const { encoding, pageSize, autoVacuum } = await readFormat(thread.connect(sourceUrl), path);
  const connection = thread.connect(forkUrl);
  await connection.run(
    `PRAGMA encoding = '${encoding}'`,
    `PRAGMA page_size = ${pageSize}`,
    `PRAGMA auto_vacuum = ${autoVacuum}`,
    // A fork that fails is thrown away, and one that succeeds is flushed before it gets its name.
    "PRAGMA journal_mode = OFF",
    "PRAGMA synchronous = OFF",
    "PRAGMA cache_size = -16384",
    "PRAGMA cell_size_check = ON",
    // While the source is attached, nothing may spill into a temporary file (PV-43).
    "PRAGMA temp_store = MEMORY",
  );
  await connection.query("ATTACH ? AS source", sourceUrl);
  await connection.run("BEGIN", "SELECT count(*) FROM source.sqlite_schema");
  return { connection, isUtf8: encoding === "UTF-8" };
}

/** What must be set before the fork has a page. */
async function readFormat(
  source: Connection,
  path: string,
): Promise<{ encoding: string; pageSize: number; autoVacuum: number }> {
  try {
    const [encoding] = await source.row<[string]>("PRAGMA encoding");
    const [pageSize] = await source.row<[number]>("PRAGMA page_size");
    const [autoVacuum] = await source.row<[number]>("PRAGMA auto_vacuum");
    return { encoding, pageSize, autoVacuum };
  } catch (error) {
    if (error instanceof SqliteFailure && /unable to open|readonly database/.test(error.message)) {
      throw unreadable(
        path,
        "cannot be read without writing to it or beside it",
        "In WAL mode it needs a writable folder, or its -wal and -shm files. " +
          "After a crash, open it once with its own program.",
      );
    }
    throw error;
  }
}
