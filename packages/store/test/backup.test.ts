import { chmodSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import {
  type ArchiveContents,
  checkArchive,
  folderShelf,
  type RawRecord,
  restoreArchive,
  type Shelf,
  sqliteTransfer,
  writeArchive,
} from "../src/backup.js";
import { END_OF_TAR, tarEntry } from "../src/backup/tar.js";
import { openSqliteStore } from "../src/index.js";

const RECORDS: RawRecord[] = [
  { key: "a", json: '{"text":"two\\nlines \\u0000 \u2028 é"}', version: 7 },
  { key: "b/😀", json: "null", version: 3, expiresAt: 9e12 + 0.5 },
];

async function all<T>(items: AsyncIterable<T>) {
  const list: T[] = [];
  for await (const item of items) list.push(item);
  return list;
}

async function archiveOf(contents: Partial<ArchiveContents> = {}) {
  const out = new PassThrough();
  const whole = { origin: {}, records: Readable.from(RECORDS), shelves: {}, ...contents };
  const [bytes, written] = await Promise.all([buffer(out), writeArchive(whole, out)]);
  return { bytes, written };
}

async function restore(bytes: Buffer, root = tempDir(), shelf = folderShelf({ root })) {
  const destination = { shelvesFor: () => ({ disk: shelf }) };
  const source = { name: "It", open: () => Readable.from([bytes]) };
  let records: RawRecord[] = [];
  const archive = await checkArchive(source, destination);
  const totals = await restoreArchive(archive, destination, async (given) => {
    records = await all(given);
  });
  return { root, records, totals };
}

function contentsOf(root: string) {
  const names = readdirSync(root, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => statSync(join(root, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(root, name), "utf8")]));
}

async function tarOf(entries: Record<string, string>) {
  const chunks: Uint8Array[] = [];
  for (const [path, text] of Object.entries(entries)) {
    const bytes = Buffer.from(text);
    chunks.push(...(await all(tarEntry({ path, size: bytes.length }, [bytes]))));
  }
  return gzipSync(Buffer.concat([...chunks, END_OF_TAR]));
}

const manifest = (format = 1) => ({
  "holdfast-backup.json": JSON.stringify({ format, id: "x", createdAt: "", origin: {} }),
});
const summary = (records: number, copies: number) => ({
  "summary.json": JSON.stringify({ records, copies, withdrawn: [] }),
});

describe("an archive", () => {
  test("gives back its records, and files of any name and size", async () => {
    const files = {
      empty: "",
      [`${"long é ".repeat(30)}/${"x".repeat(200)}`]: "deep",
      "100%/a\nb": "odd",
      "bin/run": "#!/bin/sh",
      large: "0123456789".repeat(100_001),
    };
    const root = tempDir(files);
    chmodSync(join(root, "bin/run"), 0o755);
    const many = Array.from({ length: 5000 }, (_, index) => ({
      key: `c/${10_000 + index}`,
      json: JSON.stringify("v".repeat(100)),
      version: index + 1,
    }));
    const records = Readable.from([...RECORDS, ...many]);

    const { bytes, written } = await archiveOf({
      records,
      shelves: { disk: folderShelf({ root }) },
    });
    const restored = await restore(bytes);

    expect(restored.records).toEqual([...RECORDS, ...many]);
    expect(contentsOf(restored.root)).toEqual(files);
    expect(statSync(join(restored.root, "bin/run")).mode & 0o777).toBe(0o700);
    expect(statSync(join(restored.root, "empty")).mode & 0o777).toBe(0o600);
    expect(written).toEqual({ ...restored.totals, unsettled: [] });
  });

  test("has the files that there were at the records' snapshot, whatever changes meanwhile", async () => {
    const root = tempDir({ early: "1", late: "2", changed: "old", shrunk: "long", vanished: "3" });
    const disk = folderShelf({ root });
    let rounds = 0;
    const shelf: Shelf = {
      ...disk,
      async *list() {
        const files = await all(disk.list());
        if (++rounds === 1) {
          rmSync(join(root, "vanished"));
          writeFiles(root, { shrunk: "s" });
        }
        yield* files;
        if (rounds === 1) {
          rmSync(join(root, "early"));
          writeFiles(root, { added: "4", changed: "newer" });
        }
      },
    };
    async function* records() {
      writeFiles(root, { "just-before": "5" });
      rmSync(join(root, "late"));
      yield* RECORDS;
    }

    const { bytes } = await archiveOf({ records: records(), shelves: { disk: shelf } });

    expect(contentsOf((await restore(bytes)).root)).toEqual({
      late: "2",
      changed: "newer",
      shrunk: "s",
      added: "4",
      "just-before": "5",
    });
  });

  test("names a file that keeps changing, and a link, which it does not follow", async () => {
    const root = tempDir({ log: "a" });
    symlinkSync(tempDir({ private: "x" }), join(root, "link"));
    const special = new Set<string>();
    const disk = folderShelf({ root, onSpecial: (key) => special.add(key) });
    async function* records() {
      writeFiles(root, { log: "ab" });
      yield* RECORDS;
    }

    const { bytes, written } = await archiveOf({ records: records(), shelves: { disk } });

    expect([written.unsettled, [...special]]).toEqual([["disk/log"], ["link"]]);
    expect(contentsOf((await restore(bytes)).root)).toEqual({ log: "ab" });
  });

  test("that is cut or has a changed byte anywhere is refused, and nothing is written", async () => {
    const disk = folderShelf({ root: tempDir({ one: "1".repeat(2000) }) });
    const { bytes } = await archiveOf({ shelves: { disk } });
    const root = tempDir();

    for (let length = 2; length < bytes.length; length += 7) {
      await expect(restore(bytes.subarray(0, length), root)).rejects.toMatchObject({
        code: "BACKUP_TRUNCATED",
      });
    }
    const plain = gunzipSync(bytes);
    // Uncompressed, so that no change can happen to mean the same.
    const stored = gzipSync(plain, { level: 0 });
    for (let at = 0; at < stored.length; at += 61) {
      const changed = Buffer.from(stored);
      changed[at]! ^= 0x10;
      await expect(restore(changed, root)).rejects.toMatchObject({
        code: expect.stringMatching(/^BACKUP_/),
      });
    }
    await expect(restore(gzipSync(plain.subarray(0, 4096)), root)).rejects.toMatchObject({
      code: "BACKUP_DAMAGED",
    });
    expect(readdirSync(root)).toEqual([]);
  });

  const line = (key: string) => `{"key":"${key}","version":1,"value":0}\n`;
  test.each<[string, string, Uint8Array | Record<string, string>]>([
    ["text", "BACKUP_FOREIGN", Buffer.from("SQLite format 3")],
    ["gzipped text", "BACKUP_FOREIGN", gzipSync("hello ".repeat(500))],
    ["another tar", "BACKUP_FOREIGN", { "package/index.js": "" }],
    ["a newer format", "BACKUP_TOO_NEW", manifest(2)],
    ["a path upwards", "BACKUP_DAMAGED", { ...manifest(), "disk/../x": "", ...summary(0, 1) }],
    ["an escaped one", "BACKUP_DAMAGED", { ...manifest(), "disk/..%2Fx": "", ...summary(0, 1) }],
    ["an absolute path", "BACKUP_DAMAGED", { ...manifest(), "disk/%2Fx": "", ...summary(0, 1) }],
    ["no such shelf", "BACKUP_DAMAGED", { ...manifest(), "constructor/x": "", ...summary(0, 1) }],
    ["a lost part", "BACKUP_DAMAGED", { ...manifest(), "records/1": line("a"), ...summary(2, 0) }],
    ["an empty key", "BACKUP_DAMAGED", { ...manifest(), "records/1": line(""), ...summary(1, 0) }],
    [
      "a key twice",
      "BACKUP_DAMAGED",
      { ...manifest(), "records/1": line("a") + line("a"), ...summary(2, 0) },
    ],
  ])("is refused if it is or has %s", async (_, code, given) => {
    const dir = tempDir();
    const bytes = given instanceof Uint8Array ? Buffer.from(given) : await tarOf(given);
    await expect(restore(bytes, join(dir, "root"))).rejects.toMatchObject({ code });
    expect(readdirSync(dir)).toEqual([]);
  });
});

describe("the transfer of a SQLite store", () => {
  async function opened() {
    const file = join(tempDir(), "store.sqlite");
    const store = await openSqliteStore({ file });
    onTestFinished(() => store.close());
    const put = (key: string, value: number, expiresAt?: number) =>
      store.commit([], [{ type: "put", key, value, expiresAt }]);
    return { store, put, transfer: sqliteTransfer({ file }) };
  }

  test("reads the live records of one moment, and holds up neither a commit nor a purge", async () => {
    const { store, put, transfer } = await opened();
    await put("b", 1, 9e12);
    await put("a", 1);
    await put("expired", 1, Date.now() + 1);
    await expect.poll(() => store.get("expired")).toBeUndefined();

    const seen = [];
    for await (const record of transfer.snapshot()) {
      seen.push(record);
      await put("b", 2);
      await put("c", 2);
      await store.purge();
    }

    expect(seen).toEqual([
      { key: "a", json: "1", version: 2 },
      { key: "b", json: "1", version: 1, expiresAt: 9e12 },
    ]);
  });

  test("replaces every record, keeps their versions, and numbers later commits higher", async () => {
    const { store, put, transfer } = await opened();
    await put("old", 1);

    await transfer.replace(Readable.from(RECORDS));

    expect(await all(transfer.snapshot())).toEqual(RECORDS);
    expect(await store.get("a")).toMatchObject({ version: 7 });
    expect(await put("new", 1)).toEqual({ ok: true, version: 9 });
  });

  test("changes nothing, and keeps no lock, if the records fail midway", async () => {
    const { store, put, transfer } = await opened();
    await put("old", 1);
    async function* failing() {
      yield* RECORDS;
      throw new Error("Cut off.");
    }

    await expect(transfer.replace(failing())).rejects.toThrow("Cut off.");

    await put("new", 1);
    expect((await store.list({ limit: 9 })).records.map(({ key }) => key)).toEqual(["new", "old"]);
  });
});
