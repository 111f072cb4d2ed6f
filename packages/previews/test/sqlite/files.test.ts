import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { filesWith, tempDir } from "../../../../test-support/files.js";
import { sqliteDriver } from "../../src/yards/sqlite/driver.js";
import {
  connect,
  createSource,
  failure,
  fork,
  numbers,
  prepareFork,
  requestOf,
  runAndCrash,
} from "./helpers.js";

const USERS = `CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT);
  ${numbers(3000)} INSERT INTO users SELECT i, 'user' || i || '@example.test' FROM n;`;

test("PV-45: rows that are only in the WAL are forked, and the source is not checkpointed", async () => {
  const source = createSource("PRAGMA journal_mode = WAL");
  runAndCrash(source, `${USERS} BEGIN; DELETE FROM users WHERE id > 5`);
  const files = () => [source, `${source}-wal`].map((file) => fs.readFileSync(file, "hex"));
  const before = files();
  expect(fs.readFileSync(source).includes("users")).toBe(false);

  const made = await fork(source);

  expect(made.value("SELECT count(*) FROM users")).toBe(3000);
  expect(files()).toEqual(before);
});

test("PV-45: writes during a fork go through, and are not in it", async () => {
  const source = createSource(`PRAGMA journal_mode = WAL; ${USERS}`);
  const writer = connect(source);

  const made = await fork(source, {
    onProgress: () =>
      writer.database.exec("DELETE FROM users WHERE id < (SELECT min(id) + 10 FROM users)"),
  });

  expect(writer.value("SELECT count(*) FROM users")).toBeLessThan(2980);
  expect(made.value("SELECT count(*) FROM users")).toBe(3000);
});

test("PV-45: a dry run gives the fork's report, writes nothing and keeps no lock", async () => {
  const location = createSource(USERS);
  const request = requestOf({ redact: ["email"], sampleRate: 0.5 });

  const plan = await sqliteDriver.plan({ kind: "sqlite", location }, request);

  expect(fs.readdirSync(dirname(location))).toEqual(["source.db"]);
  expect(await fork(location, request)).toMatchObject(plan);
  connect(location).database.exec("BEGIN EXCLUSIVE; COMMIT");
});

test("paths may have any characters", async () => {
  const name = "a b?mode=rw#%41 100% 'é注\\";
  const directory = join(tempDir(), name);
  fs.mkdirSync(directory);

  const { location } = await prepareFork(createSource(USERS, name), directory).build();

  expect(fs.readdirSync(directory)).toEqual([basename(location)]);
  expect(connect(location).value("SELECT count(*) FROM users")).toBe(3000);
});

test("PV-43: a fork is its owner's alone, free of secrets and unnamed until it is whole", async () => {
  const { build, directory, target } = prepareFork(createSource(USERS));
  const modes = () => fs.readdirSync(directory).map((f) => fs.statSync(join(directory, f)).mode);
  const seen = new Set<string>();

  await build({
    redact: ["email"],
    onProgress() {
      const leaks = filesWith(directory, "@example.test");
      seen.add(JSON.stringify([fs.existsSync(target.name), modes(), leaks]));
    },
  });

  expect([...seen]).toEqual([JSON.stringify([false, [0o100600], []])]);
  expect(modes()).toEqual([0o100600]);
});

test.for(["gathering", "sampling", "copying", "finishing"])(
  "a fork cancelled while %s leaves nothing",
  async (at) => {
    const controller = new AbortController();
    const reason = new Error("stop");
    const error = await failure(createSource(USERS), {
      redact: ["email"],
      signal: controller.signal,
      onProgress({ phase }) {
        if (phase === at) controller.abort(reason);
      },
    });
    expect(error).toBe(reason);
  },
);

test("PV-21: teardown ends connections, and removes side files but nothing else", async () => {
  const { build, directory, target } = prepareFork(
    createSource(`PRAGMA journal_mode = WAL; ${USERS}`),
  );
  const reviewer = connect((await build()).location);
  reviewer.database.exec("INSERT INTO users VALUES (0, 'new')");
  const others = ["notes.txt", `${basename(target.name)}.backup`];
  const leftovers = [".building", ".building-journal"].map((end) => basename(target.name) + end);
  for (const name of [...others, ...leftovers]) fs.writeFileSync(join(directory, name), "x");

  await sqliteDriver.teardown(target);
  await sqliteDriver.teardown(target);

  expect(fs.readdirSync(directory).sort()).toEqual(others);
  expect(() => reviewer.rows("SELECT * FROM users")).toThrow(/malformed|I\/O/);
});

test.for([fs.symlinkSync, fs.linkSync])(
  "PV-21: teardown never harms a file that the host did not make (%#)",
  async (link) => {
    const { source, target } = prepareFork(createSource(USERS));
    link(source.location, target.name);

    await sqliteDriver.teardown(target);
    const refused = sqliteDriver.teardown({ kind: "sqlite", name: source.location });

    await expect(refused).rejects.toMatchObject({ code: "NOT_A_FORK" });
    expect(connect(source.location).value("SELECT count(*) FROM users")).toBe(3000);
  },
);

test("PV-23: a fork that is torn down while it is built never appears", async () => {
  const { build, directory, target } = prepareFork(createSource(USERS));
  let teardown: Promise<void> | undefined;

  const built = build({ onProgress: () => void (teardown ??= sqliteDriver.teardown(target)) });

  await expect(built).rejects.toHaveProperty("code");
  await teardown;
  expect(fs.readdirSync(directory)).toEqual([]);
});

test("PV-14: a fork is known as one, also through a link", async () => {
  const { build, source } = prepareFork(createSource(USERS));
  const link = join(tempDir(), "innocent.db");
  fs.symlinkSync((await build()).location, link);

  expect(await sqliteDriver.isFork({ kind: "sqlite", location: link })).toBe(true);
  expect(await sqliteDriver.isFork(source)).toBe(false);
});
