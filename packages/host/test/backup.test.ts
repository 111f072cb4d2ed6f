import { createReadStream, createWriteStream, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { mediaPort, filesPort, jobsPort, storePort, vaultPort } from "@holdfast/registry-core";
import { tryLease } from "@holdfast/registry-core/store-lease";
import { folderShelf, writeArchive } from "@holdfast/store/backup";
import { expect, test } from "vitest";
import { filesWith, tempDir, writeFiles } from "../../../test-support/files.js";
import { startDeployment } from "../../../test-support/replicas.js";
import { exportStore, type ImportOptions, importStore } from "../src/backup.js";
import { testHost } from "./test-host.js";

const variables = { HOLDFAST_SECRET_KEY: "ab".repeat(32) };
const FORMAT_1 = join(import.meta.dirname, "fixtures/backup-format-1.tar.gz");

async function opened(dir = tempDir()) {
  const host = await testHost(dir, { variables });
  const store = host.registry.port(storePort);
  const put = (key: string, value) => store.commit([], [{ type: "put", key, value }]);
  const valueOf = async (key: string) => (await store.get(key))?.value;
  return { host, store, put, valueOf, dataDir: join(dir, "data") };
}

async function exported(dataDir: string) {
  const file = join(tempDir(), "backup.tar.gz");
  return { file, report: await exportStore({ dataDir, variables }, createWriteStream(file)) };
}

function importInto(dir: string, file = FORMAT_1, options: Partial<ImportOptions> = {}) {
  const source = { name: file, open: () => createReadStream(file) };
  return importStore({ dataDir: join(dir, "data"), variables, ...options }, source);
}

test("an archive of format 1 imports whole", async () => {
  const dir = tempDir();
  await importInto(dir);

  const { host, store, valueOf, dataDir } = await opened(dir);
  const textOf = (path: string) => readFileSync(join(dataDir, path), "utf8");
  const vault = host.registry.port(vaultPort);
  expect(await store.get("note")).toEqual({ key: "note", value: { text: "é" }, version: 1 });
  expect(await store.get("later")).toMatchObject({ version: 2, expiresAt: 9e12 });
  expect(await vault.open((await store.get(vault.keyOf("mail")))!)).toBe("s3cr3t");
  expect(await host.registry.port(filesPort).stat("a/../b")).toMatchObject({ size: 4 });
  expect(await host.registry.port(mediaPort).find("tts/one.mp3")).toMatchObject({ size: 5 });
  expect(["uploads/2026/a.txt", "state/x", "forks/y", "photos/p"].map(textOf)).toEqual([
    "upload",
    "state",
    "fork",
    "photo",
  ]);
  expect(await valueOf("instances/records/photos")).toMatchObject({
    config: { directory: join(dataDir, "photos") },
  });
  expect(filesWith(dataDir, "s3cr3t")).toEqual([]);
});

test("leases and replicas' mail stay behind, and a plugin's value that looks like a lease does not", async () => {
  const { host, store, put, dataDir } = await opened();
  await using _ = await tryLease({ store, clock: host.registry.clock, key: "l", ttlMs: 60_000 });
  await put("replicas/mail/1", []);
  const value = { machine: "m", pid: 1 };
  await store.commit([], [{ type: "put", key: "plugin-state/1/x", value, expiresAt: 9e12 }]);
  const dir = tempDir();

  await importInto(dir, (await exported(dataDir)).file);

  const { records } = await (await opened(dir)).store.list({ limit: 9 });
  expect(records.map(({ key }) => key)).toEqual(["backup/imported", "plugin-state/1/x"]);
});

test("records that name the old data directory name the new one, unless they are another replica's", async () => {
  const { put, dataDir } = await opened();
  const copyDir = join(dataDir, "state/sandboxes/a");
  writeFiles(dataDir, { "disk-id": "ours", "state/disk-id": "also-ours" });
  await put("sandbox/runtimes/ours", { copyDir, disk: { id: "also-ours" } });
  await put("sandbox/runtimes/theirs", { copyDir, disk: { id: "theirs" } });
  await put("previews/live/a", { fork: { name: "a", disk: { id: "ours" } } });
  await put("plugin-state/1/text", copyDir);
  const dir = tempDir();

  await importInto(dir, (await exported(dataDir)).file);

  const { valueOf } = await opened(dir);
  const moved = join(dir, "data/state/sandboxes/a");
  expect(await valueOf("sandbox/runtimes/ours")).toEqual({ copyDir: moved });
  expect(await valueOf("sandbox/runtimes/theirs")).toEqual({ copyDir, disk: { id: "theirs" } });
  expect(await valueOf("previews/live/a")).toEqual({ fork: { name: "a" } });
  expect(await valueOf("plugin-state/1/text")).toBe(copyDir);
  expect(existsSync(join(dir, "data/state/disk-id"))).toBe(false);
});

test("file jobs that wait for the exported disk go back to their common queues", async () => {
  const { host, store, dataDir } = await opened();
  writeFiles(dataDir, { "disk-id": "ours" });
  const jobs = host.registry.port(jobsPort);
  const queued = (queue: string, id: string) =>
    jobs.writesFor(`files.${queue}`, { id, payload: null, runAt: 9e12 });
  const unmoved = [...queued("removal", "twice"), ...queued("removal.theirs", "b")];
  const waiting = [...queued("removal.ours", "twice"), ...queued("post-save.ours", "a")];
  await store.commit([], [...unmoved, ...waiting]);
  const dir = tempDir();

  await importInto(dir, (await exported(dataDir)).file);

  const { records } = await (await opened(dir)).store.list({ prefix: "jobs/", limit: 99 });
  const expected = [...unmoved, ...queued("post-save", "a")].map(({ key }) => key);
  expect(records.map(({ key }) => key)).toEqual(expected.toSorted());
});

test("a PostgreSQL store that no host has used is not exported as an empty backup", async (context) => {
  const deployment = await startDeployment(context);
  const options = { configFile: deployment.configFile, dataDir: tempDir() };
  const exporting = () => exportStore(options, createWriteStream(join(tempDir(), "a.tar.gz")));

  await expect(exporting()).rejects.toMatchObject({ code: "NO_STORE" });
  await (await deployment.host()).close();
  await expect(exporting()).resolves.toMatchObject({ warnings: [] });
});

test("the export and the import both name what is not in the archive", async () => {
  const { put, dataDir } = await opened();
  const directory = tempDir({ "a.txt": "" });
  await put("instances/records/far", { type: "builtin.local-storage", config: { directory } });
  const names = ["plugins", "workspace", "state/sandboxes"];
  writeFiles(dataDir, Object.fromEntries([...names, "mine"].map((name) => [`${name}/a`, "x"])));

  const { file, report } = await exported(dataDir);

  expect(report.files).toEqual({});
  expect(report.leftBehind.map(({ where }) => where)).toEqual([
    ...["token", ...names].map((name) => join(dataDir, name)),
    directory,
    join(dataDir, "mine"),
  ]);
  expect((await importInto(tempDir(), file)).leftBehind).toEqual(report.leftBehind);
});

test("without the secrets' key nothing is imported, unless that is asked for", async () => {
  const dir = tempDir();
  const wrong = { variables: { HOLDFAST_SECRET_KEY: "cd".repeat(32) } };

  await expect(importInto(dir, FORMAT_1, { variables: {} })).rejects.toMatchObject({
    code: "SECRET_KEY_MISSING",
    message: expect.stringContaining(join(dir, "data/secret.key")),
  });
  await expect(importInto(dir, FORMAT_1, wrong)).rejects.toMatchObject({
    code: "SECRET_KEY_WRONG",
  });
  expect(existsSync(join(dir, "data"))).toBe(false);

  const { warnings } = await importInto(dir, FORMAT_1, { ...wrong, withoutKey: true });
  expect(warnings).toEqual([expect.stringContaining("--forget-unreadable")]);
});

test("a store that has only seen a start is filled, and one with data is not", async () => {
  const dir = tempDir();
  const idle = await opened(dir);
  await idle.host.serve({ port: 0 });
  await idle.host.close();

  await importInto(dir);
  const { put, valueOf, dataDir } = await opened(dir);
  const another = (await exported(dataDir)).file;
  await expect(importInto(dir, another)).rejects.toMatchObject({ code: "STORE_NOT_EMPTY" });
  await put("note", "newer");
  await expect(importInto(dir)).rejects.toMatchObject({ code: "STORE_NOT_EMPTY" });

  expect(await valueOf("note")).toBe("newer");
});

test("an import that was cut off, or that did end, can be run again", async () => {
  const dir = tempDir();
  const stop = new AbortController();
  const onProgress = ({ step, files }) => {
    if (step === "importing" && files > 3) stop.abort();
  };

  await expect(importInto(dir, FORMAT_1, { signal: stop.signal, onProgress })).rejects.toThrow(
    "abort",
  );
  expect(existsSync(join(dir, "data/media/tts/one.mp3"))).toBe(true);

  expect(await importInto(dir)).toEqual(await importInto(dir));
  expect(await (await opened(dir)).valueOf("note")).toEqual({ text: "é" });
});

test.each(["plugins", "Workspace", "state/sandboxes", "secret.key", "store.sqlite-wal"])(
  "an archive cannot write to %s by calling it a storage",
  async (folder) => {
    const file = join(tempDir(), "odd.tar.gz");
    const shelves = { data: folderShelf({ root: tempDir({ [`${folder}/index.js`]: "" }) }) };
    const contents = { origin: { storageFolders: [folder] }, records: Readable.from([]), shelves };
    await writeArchive(contents, createWriteStream(file));
    const dir = tempDir();

    await expect(importInto(dir, file)).rejects.toMatchObject({ code: "BACKUP_DAMAGED" });
    expect(existsSync(join(dir, "data"))).toBe(false);
  },
);
