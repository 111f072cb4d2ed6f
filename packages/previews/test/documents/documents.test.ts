import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";

import { beforeEach, expect, test } from "vitest";

import { tempDir } from "../../../../test-support/files.js";
import { documentsDriver as driver } from "../../src/yards/documents/driver.js";
import { ItemSplitter } from "../../src/yards/documents/splitters.js";
import type { ForkRequest } from "../../src/yards/types.js";

let root: string;
let forks: string;
let made = 0;

beforeEach(() => {
  root = tempDir();
  forks = join(root, "forks");
  fs.mkdirSync(forks);
});

function save(name: string, content: string | Uint8Array) {
  const path = join(root, name);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
  return path;
}

const DEFAULTS: ForkRequest = {
  key: "acme/payments#1",
  redact: ["participantDids"],
  redactIsDefault: true,
  sampleRate: 1,
  settings: {},
};

const addressOf = (location: string) => ({ kind: "documents" as const, location });

/** Tears down after a failure, as the lifecycle does. */
async function fork(location: string, request: Partial<ForkRequest> = {}) {
  const source = addressOf(location);
  const target = driver.chooseTarget(source, { id: `yard_${made++}`, directory: forks });
  try {
    const built = await driver.fork(source, { ...DEFAULTS, ...request, target });
    return { ...built, target, text: () => fs.readFileSync(built.location, "utf8") };
  } catch (error) {
    await driver.teardown(target);
    throw error;
  }
}

const lines = (documents: object[]) => documents.map((one) => `${JSON.stringify(one)}\n`).join("");
const numbered = (count: number) =>
  Array.from({ length: count }, (_, id) => ({ id, text: `é,"}]\\ ${id}`.repeat(9) }));

const DID = "did:plc:ann12345";
const HASHED = createHash("sha256").update(DID).digest("hex");

test("PV-3 PV-36 PV-42 derived keys become handles, and references follow", async () => {
  const source = save(
    "yard.json",
    JSON.stringify({
      [`profile:${DID}`]: { participantDids: [DID, "bob"], see: [`inbox/${HASHED}`, "u:bob"] },
      [`inbox/${HASHED}`]: { owner: `profile:${DID}`, seen: { "u:bob": true } },
      "u:bob": { note: "ask bob" },
      participantDids: ["did:plc:other"],
    }),
  );
  const { text, tables } = await fork(source);
  const [profile, inbox, user] = Object.keys(JSON.parse(text()));
  expect([profile, inbox, user].join()).toMatch(/^profile:\w{8},inbox\/\w{8},u:\w{8}$/);
  expect(JSON.parse(text())).toEqual({
    [profile]: { see: [inbox, user] },
    [inbox]: { owner: profile, seen: { [user]: true } },
    [user]: { note: "ask bob" },
  });
  expect(tables).toMatchObject([{ table: "documents", source: 4, drawn: 4 }]);
});

test("PV-46 PV-54 the sample depends on key and rate, and not on the form", async () => {
  const documents = numbered(2000);
  const source = save("a.jsonl", lines(documents));
  const sample = async (request: Partial<ForkRequest>) =>
    (await fork(source, request)).text().trim().split("\n");
  const quarter = await sample({ sampleRate: 0.25 });
  expect(quarter.length).toBeGreaterThan(430);
  expect(quarter.length).toBeLessThan(570);
  const half = new Set(await sample({ sampleRate: 0.5 }));
  expect(quarter.every((line) => half.has(line))).toBe(true);
  expect(await sample({ sampleRate: 0.25, key: "acme/payments#2" })).not.toEqual(quarter);
  expect((await fork(source)).text()).toBe(lines(documents));

  const byKey = Object.fromEntries(documents.map((one) => [one.id, one]));
  for (const whole of [documents, byKey]) {
    const built = await fork(save("b.json", JSON.stringify(whole, null, 2)), { sampleRate: 0.25 });
    expect(Object.values(JSON.parse(built.text()))).toEqual(quarter.map((l) => JSON.parse(l)));
  }
  const plan = await driver.plan(addressOf(source), { ...DEFAULTS, sampleRate: 0.25 });
  expect(plan.tables).toMatchObject([{ source: 2000, kept: quarter.length }]);
});

test("PV-41 values are gathered from documents that are not drawn", async () => {
  const documents = numbered(60).map(({ id }) => ({
    id,
    participantDids: [`did:plc:person-${id}`],
    note: `met did:plc:person-${(id + 1) % 60}`,
  }));
  const { text } = await fork(save("a.ndjson", lines(documents)), { sampleRate: 0.25 });
  expect(text()).toMatch(/^(\{"id":\d+,"note":"met \w{8}"\}\n)+$/);
});

test("PV-53 a BOM, CRLF and blank lines change nothing, and big numbers stay", async () => {
  const documents = ['{"id":1,"n":12345678901234567890.10}', "[2]"];
  const { text } = await fork(save("A.JSONL", `\ufeff${documents.join("\r\n\r\n")}`));
  expect(text()).toBe(`${documents.join("\n")}\n`);
  expect((await fork(save("empty.json", "\ufeff{ }\r\n"))).text()).toBe("{}\n");
});

test("PV-38 a key member that is redacted becomes a handle", async () => {
  const source = save("a.jsonl", lines([{ _id: "ann" }, { boss: "ann", _id: "bob" }]));
  const { text } = await fork(source, { redact: ["_ID"], redactIsDefault: false });
  const [ann, bob] = JSON.parse(`[${text().trim().replace("\n", ",")}]`);
  expect(`${ann._id} ${bob._id}`).toMatch(/^\w{8} \w{8}$/);
  expect(bob.boss).toBe(ann._id);
});

test("PV-42 derivedKeys replaces every key", async () => {
  const source = save("a.json", '{"nna":{"next":"bob"},"bob":{}}');
  const { text } = await fork(source, { settings: { derivedKeys: ["documents.key"] } });
  expect(text()).toMatch(/^\{\s+"\w{8}":\{"next":"(\w{8})"\},\s+"\1":\{\}\s+\}\n$/);
  await expect(fork(source, { settings: { exclude: ["a"] } })).rejects.toThrow(/exclude/);
});

test("PV-36 a folder's files are renamed, for their owner alone", async () => {
  save(`yard/people/${encodeURIComponent(DID)}.json`, `\ufeff{"participantDids":["${DID}"]}`);
  save("yard/room.json", `{"host":"people/${encodeURIComponent(DID)}"}`);
  save("yard/notes.txt", DID);
  const { location, warnings } = await fork(join(root, "yard"));
  const { host } = JSON.parse(fs.readFileSync(join(location, "room.json"), "utf8"));
  expect(host).toMatch(/^people\/\w{8}$/);
  const files = fs.readdirSync(location, { recursive: true }) as string[];
  expect(new Set(files)).toEqual(new Set(["people", `${host}.json`, "room.json"]));
  expect(fs.readFileSync(join(location, `${host}.json`), "utf8")).toBe("{}");
  expect(["", ...files].filter((file) => fs.statSync(join(location, file)).mode & 0o77)).toEqual(
    [],
  );
  expect(warnings).toEqual(["Left out, as links or not .json files: 1."]);
});

test.each([
  ["a.jsonl", `{}\r\n\r\n{"a":${DID}}\n`, /line 3 of .* is not valid JSON/],
  ["a.json", `{\n"a":1,\n\n"b":${DID}}`, /line 4 of .* is not valid JSON/],
  ["a.json", `[1,,"${DID}"]`, /not valid JSON/],
  ["a.json", `{"a":"${DID}"`, /ends in the middle/],
  ["a.json", `{}\n{"a":"${DID}"}`, /Line 2 .* name it \.jsonl/],
  ["a.json", `{"${DID}"}`, /line 1 of .* is not valid JSON/],
  ["a.json", "", /is empty/],
  ["a.json", Buffer.from("\ufeff{}", "utf16le"), /is UTF-16/],
  ["a.jsonl", Buffer.from('"é"', "latin1"), /line 1 .* is not UTF-8/],
  [`yard/${DID}.json`, "{", /File 1 of .* is not valid JSON/],
])("PV-43 a bad %s is named without its content (%#)", async (name, content, message) => {
  save(name, content);
  const error = await fork(join(root, name.split("/")[0])).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "SOURCE_CORRUPT", message: expect.stringMatching(message) });
  expect(`${error.message} ${error.cause}`).not.toContain("did:");
  expect(fs.readdirSync(forks)).toEqual([]);
});

test("documents are cut at the same places wherever a chunk ends", () => {
  const items = ['"a\\\\"', '{"b\\"]":[1,{}]}', '""', "2"];
  const bytes = Buffer.from(`[ ${items.join(" ,\n")}]`);
  for (let at = 1; at < bytes.length; at++) {
    const splitter = new ItemSplitter("a.json");
    const chunks = [bytes.subarray(0, at), bytes.subarray(at), undefined];
    const entries = chunks.flatMap((chunk) => splitter.take(chunk));
    expect(entries.map(({ json }) => String(json))).toEqual(items);
    expect(entries.map(({ place }) => place)).toEqual([1, 2, 3, 4]);
  }
});

test("a missing source fails by name", async () => {
  await expect(fork(join(root, "none.json"))).rejects.toMatchObject({ code: "SOURCE_UNREADABLE" });
});

test("PV-45 a source that is written to meanwhile fails the open", async () => {
  const source = save("a.jsonl", lines(numbered(3)));
  const onProgress: ForkRequest["onProgress"] = ({ phase }) => {
    if (phase === "copying") fs.appendFileSync(source, "{}\n");
  };
  await expect(fork(source, { onProgress })).rejects.toMatchObject({ code: "SOURCE_CHANGED" });
});

test("PV-21 PV-23 a fork appears only whole, and teardown removes it half built too", async () => {
  const source = save("a.jsonl", lines(numbered(3000)));
  const stop = new AbortController();
  let whileCopying: string[] = [];
  const onProgress: ForkRequest["onProgress"] = ({ phase, done }) => {
    if (phase !== "copying" || done === 0) return;
    whileCopying = fs.readdirSync(forks);
    stop.abort(new Error("cancelled"));
  };
  await expect(fork(source, { onProgress, signal: stop.signal })).rejects.toThrow("cancelled");
  expect(whileCopying).toEqual([expect.stringMatching(/\.partial$/)]);
  expect(fs.readdirSync(forks)).toEqual([]);

  const { location, target } = await fork(source);
  expect(fs.statSync(location).mode & 0o777).toBe(0o600);
  expect(await driver.isFork(addressOf(location))).toBe(true);
  expect(await driver.isFork(addressOf(source))).toBe(false);
  await driver.teardown(target);
  await driver.teardown(target);
  expect(fs.readdirSync(forks)).toEqual([]);
  await expect(driver.teardown({ kind: "documents", name: source })).rejects.toThrow("is no fork");
});
