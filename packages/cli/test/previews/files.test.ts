// The real command, on the Yards that are files.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { filesWith, tempDir, writeFiles } from "../../../../test-support/files.js";
import { answer, failure, forksIn, previews, pull, select, shopDir, withYards } from "./command.js";

const OPEN = ["open", "--source", "shop.sqlite", ...pull()];

test("PV-2, PV-7, PV-15: a preview is opened, refreshed, found and closed with no config", async () => {
  const dir = shopDir();
  const opened = await answer(dir, ...OPEN, "--redact", "Email, Phone", "--sample-rate", "50%");
  expect(opened).toMatchObject({
    key: "acme/shop#7",
    created: true,
    redacted: ["Email", "Phone"],
    sampleRate: 0.5,
    hoursRemaining: 72,
  });
  const { location, tables } = opened;
  const { kept } = tables.find(({ table }) => table === "customers");
  const counts = "SELECT count(*) AS rows, count(phone) AS phones FROM customers";
  expect(select(location, counts)).toEqual([{ rows: kept, phones: 0 }]);
  expect(filesWith(join(dir, ".holdfast"), "@example.com")).toEqual([]);

  const refreshed = await previews(dir, ...OPEN, "--ttl-hours", "1000");
  expect(refreshed.stdout).toMatch(/Its deadline was moved\.\n\nExpires: .*, in 336 h\n/);
  expect(refreshed.stderr).toContain("warning: The live preview keeps its sample rate 0.5");
  expect(refreshed.stderr).toContain("warning: --ttl-hours was cut to the limit of 336.");
  expect((await previews(dir, "get", ...pull())).stdout).toBe(`${location}\n`);
  expect((await previews(dir, "list")).stdout).toMatch(/^acme\/shop#7 +live +336 h .*Email,Phone/m);

  expect((await previews(dir, "close", ...pull())).stdout).toContain("Closed the preview");
  expect(forksIn(dir)).toEqual([]);
  expect(await answer(dir, "status")).toMatchObject({ live: 0, reaped: 1, oldestLiveKey: null });
  expect(await answer(dir, "close", ...pull())).toMatchObject({ reaped: null });
});

test("PV-54: a dry run prints the report that the open then prints, and makes nothing", async () => {
  const dir = shopDir();
  const args = [...OPEN, "--redact", "email", "--redact", "phone"];
  const plan = await previews(dir, ...args, "--dry-run");
  expect(forksIn(dir)).toEqual([]);
  expect(plan.stdout).toMatch(/^TABLE +SOURCE +DRAWN +ADDED +DROPPED +KEPT +SAMPLED$/m);
  expect(plan.stdout).toMatch(/^orders +600 .* with its customers$/m);
  expect(plan.stdout).toMatch(/customers\.email +replaced by .*\n.*phone +set to null/);
  expect(plan.stderr).toMatch(/^warning: .*support_chats\.participantDids/m);

  const opened = await previews(dir, ...args);
  expect(opened.stdout).toContain(plan.stdout.slice(plan.stdout.indexOf("TABLE")));
  expect(existsSync(/^Location: (.*)\n$/m.exec(opened.stdout)![1])).toBe(true);
});

test("PV-18: with no host running, an expired preview goes at the next command", async () => {
  const dir = shopDir();
  const { stderr } = await previews(dir, ...OPEN, "--ttl-hours", "0.0000001");
  expect(stderr).toContain("goes at the next previews command or sweep");
  expect(forksIn(dir)).not.toEqual([]);

  const listed = await previews(dir, "list");
  expect(listed.stdout).toContain("reaped (expired)");
  expect(listed.stderr).toBe("The preview of acme/shop#7 has expired.\n");
  expect(forksIn(dir)).toEqual([]);
});

test("PV-19: a sweep takes states from its options and from a file that Windows saved", async () => {
  const states = JSON.stringify({ "ACME/shop#1": "MERGED", "acme/shop#3": "open" });
  const dir = shopDir({ "states.json": Buffer.from(`\uFEFF${states}\r\n`, "utf16le") });
  for (const n of [1, 2, 3]) await answer(dir, "open", "--source", "shop.sqlite", ...pull(n));

  const mistyped = await failure(dir, "sweep", "--state", "acme/shop#2=shut");
  expect(mistyped.message).toContain("must be open, closed or merged");
  const args = ["sweep", "--states", "states.json", "--state", "acme/shop#2=closed"];
  expect((await previews(dir, ...args)).stdout).toBe(
    "Reaped acme/shop#1 (closed).\nReaped acme/shop#2 (closed).\nRemoved 2 forks.\n",
  );
  expect(await answer(dir, "status")).toMatchObject({ live: 1, oldestLiveKey: "acme/shop#3" });
});

test("PV-38: a document collection is forked without the named members", async () => {
  const documents = [1, 2, 3].map((id) => ({ id, participantDids: [`did:example:user-${id}`] }));
  const dir = tempDir({ "chats.jsonl": documents.map((it) => JSON.stringify(it)).join("\n") });
  const args = ["open", "--source", "chats.jsonl", "--sample-rate", "1", ...pull()];
  const { location } = await answer(dir, ...args);
  const lines = readFileSync(location, "utf8").trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toEqual([{ id: 1 }, { id: 2 }, { id: 3 }]);

  await answer(dir, "close", ...pull());
  expect(forksIn(dir)).toEqual([]);
});

test.for([
  ["--source shop.sqlite --redact emial", "INVALID_INPUT", /emial.*email/s],
  ["--source shop.sqlite --redact ,", "INVALID_INPUT", /redact/],
  ["--source shop.sqlite --sample-rate 25", "INVALID_INPUT", /--sample-rate/],
  ["--source missing.sqlite", "SOURCE_UNREADABLE", /missing\.sqlite/],
  ["--source torn.sqlite", "SOURCE_CORRUPT", /torn\.sqlite/],
  ["--source torn.json", "SOURCE_CORRUPT", /torn\.json/],
  ["--source shop", "INVALID_INPUT", /give --yard shop/],
  ["--source-env UNSET_URL", "INVALID_INPUT", /UNSET_URL, which is not set/],
  ["--dry-run", "INVALID_INPUT", /Give --source .* or --yard shop/],
] as const)(
  "PV-14, PV-37: open %s fails by name, and leaves no fork",
  async ([args, code, text]) => {
    const dir = shopDir(withYards({ shop: { source: "shop.sqlite" } }));
    const shop = readFileSync(join(dir, "shop.sqlite"));
    writeFiles(dir, { "torn.sqlite": shop.subarray(0, shop.length / 2), "torn.json": '[{"id' });

    const error = await failure(dir, "open", ...pull(), ...args.split(" "));
    expect(error).toMatchObject({ code, message: expect.stringMatching(text) });
    expect(forksIn(dir)).toEqual([]);
  },
);

test("a locked source fails by name, and leaves no fork", async () => {
  const dir = shopDir(withYards({ shop: { source: "shop.sqlite", lockWaitSeconds: 0 } }));
  const writer = new DatabaseSync(join(dir, "shop.sqlite"));
  onTestFinished(() => writer.close());
  writer.exec("BEGIN EXCLUSIVE");

  const { code, message } = await failure(dir, "open", "--yard", "shop", ...pull());
  expect(code).toBe("SOURCE_LOCKED");
  expect(message).toContain("shop.sqlite");
  expect(forksIn(dir)).toEqual([]);
});
