import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { expect, test, type TestContext } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { connect, createSource, failure, numbers, requestOf, runAndCrash } from "./helpers.js";

const NOTES = `CREATE TABLE notes (body TEXT);
  ${numbers(2000)} INSERT INTO notes SELECT hex(randomblob(100)) FROM n;`;

const named = (code: string, ...parts: string[]) => ({
  code,
  message: expect.toSatisfy((text: string) => parts.every((part) => text.includes(part))),
});

test("a missing source is named, and not created", async () => {
  const path = join(tempDir(), "typo.db");
  expect(await failure(path)).toMatchObject(named("SOURCE_UNREADABLE", path, "does not exist"));
  expect(existsSync(path)).toBe(false);
});

test.for(["x", "id,email\n".repeat(500)])(
  "a file that is no database is named (%#)",
  async (text) => {
    const path = join(tempDir({ "users.db": text }), "users.db");
    expect(await failure(path)).toMatchObject(
      named("SOURCE_CORRUPT", path, "not a SQLite database"),
    );
  },
);

test("a source that is cut short is named", async () => {
  const path = createSource(NOTES);
  truncateSync(path, 20_000);
  expect(await failure(path)).toMatchObject(named("SOURCE_CORRUPT", path, "corrupt"));
});

test("a damaged page is named by its table", async () => {
  const path = createSource(NOTES);
  writeFileSync(path, readFileSync(path).fill(0xee, 20 * 4096, 21 * 4096));
  expect(await failure(path)).toMatchObject(named("SOURCE_CORRUPT", path, '"notes"'));
});

test("a locked source is waited for, but not for ever", async () => {
  const [brief, stuck] = [createSource(NOTES), createSource(NOTES)];
  const holders = [brief, stuck].map((path) => connect(path).database);
  for (const holder of holders) holder.exec("BEGIN EXCLUSIVE");
  // Only a thread that is free can do this.
  setTimeout(() => holders[0].exec("COMMIT"), 300);

  const misspelt = { redact: ["bodyy"] };
  const errors = await Promise.all([failure(brief, misspelt), failure(stuck, misspelt, 0.1)]);

  expect(errors).toMatchObject([
    named("INVALID_INPUT", "bodyy"),
    { ...named("SOURCE_LOCKED", stuck), retryable: true },
  ]);
});

test("PV-45: a source that a crash left half written is named, not rolled back", async () => {
  const path = createSource(NOTES);
  runAndCrash(path, "PRAGMA cache_size = 1; BEGIN; UPDATE notes SET body = lower(body)");
  const before = readFileSync(path);

  expect(await failure(path)).toMatchObject(named("SOURCE_UNREADABLE", path, "crash"));
  expect(readFileSync(path).equals(before)).toBe(true);
});

/** Forks in a process with mounts of its own. Bundled, as the command is. */
function forkWithMounts({ skip }: TestContext, mounts: string, source: string) {
  const run = (script: string, ...args: string[]) =>
    spawnSync("unshare", ["--map-root-user", "--mount", "sh", "-c", script, "sh", ...args], {
      encoding: "utf8",
      env: {
        ...process.env,
        NODE_PATH: resolve("node_modules"),
        SOURCES: dirname(source),
        FORKS: tempDir(),
      },
    });
  if (run(mounts).status !== 0) skip("It needs a mount namespace.");

  const program = join(tempDir(), "fork.mjs");
  const contents = `
    import { readdirSync } from "node:fs";
    import { sqliteDriver } from "../../src/yards/sqlite/driver.ts";
    const source = { kind: "sqlite", location: ${JSON.stringify(source)} };
    const target = sqliteDriver.chooseTarget(source, { id: "a", directory: process.env.FORKS });
    const { code, message } = await sqliteDriver
      .fork(source, { ...${JSON.stringify(requestOf())}, target })
      .catch((error) => error);
    console.log(JSON.stringify({ code, message, files: readdirSync(process.env.FORKS) }));`;
  buildSync({
    stdin: { contents, resolveDir: import.meta.dirname },
    conditions: ["holdfast-source"],
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    outfile: program,
  });
  const { stdout, stderr } = run(`${mounts} && "$@"`, process.execPath, program);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

const READ_ONLY = 'mount --bind "$SOURCES" "$SOURCES" && mount -o remount,bind,ro "$SOURCES"';

test("a full disk is named, and gets its space back", (context) => {
  const smallDisk = 'mount -t tmpfs -o size=64k tmpfs "$FORKS"';
  expect(forkWithMounts(context, smallDisk, createSource(NOTES))).toEqual({
    ...named("DISK_FULL", "disk is full"),
    files: [],
  });
});

test("PV-45: a source in a read-only folder is forked, with its WAL", (context) => {
  const withLog = createSource("PRAGMA journal_mode = WAL");
  runAndCrash(withLog, NOTES);
  for (const source of [createSource(NOTES), withLog]) {
    expect(forkWithMounts(context, READ_ONLY, source)).toEqual({ files: [expect.any(String)] });
  }
});

test("a source in WAL mode that cannot have its side files is named", (context) => {
  const source = createSource(`PRAGMA journal_mode = WAL; ${NOTES}`);
  expect(forkWithMounts(context, READ_ONLY, source)).toEqual({
    ...named("SOURCE_UNREADABLE", "writable folder"),
    files: [],
  });
});
