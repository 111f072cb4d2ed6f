import { PluginError } from "@holdfast/instance-services";
import { expect, test, vi } from "vitest";
import {
  engineHost,
  PASS,
  read,
  RECORD,
  replaced,
  REQUEST,
  SECRET,
  TEXT,
  textOf,
} from "./support.js";

const appending = (text) => ({
  async process(input) {
    return replaced(input, (await read(input.file ?? (await input.getFile()))) + text);
  },
});

async function access(host, steps, stored?) {
  const run = { stored: stored ?? (await host.stored()), metadata: TEXT, steps, mode: "auto" };
  return host.engine.runAccess(run, REQUEST);
}

test("FP-1 FP-5 each call has its own copy of the record", async () => {
  const host = await engineHost();
  const seen = [];
  const tampering =
    (result) =>
    async ({ record }) => {
      seen.push(structuredClone(record));
      record.origin.userId = record.ownerId = "eve";
      record.organization.tags.push({ id: "x", name: "x" });
      return result;
    };
  const before = structuredClone(RECORD);
  const step = await host.add("upload", {
    check: tampering({ status: "applicable" }),
    process: tampering(PASS),
  });
  const path = await host.add("path", { generate: tampering({ logicalKey: "a" }) });
  const after = await host.add("post_save", { execute: tampering({}) });
  await host.upload([step, step]);
  await host.engine.generate(path.instance, { record: RECORD, metadata: TEXT }, REQUEST);
  await host.postSave([after, after]);
  expect([...seen, RECORD]).toEqual(Array.from({ length: 8 }, () => before));
});

test("IS-43 FP-8 FP-9 each method has exactly its capabilities", async () => {
  const host = await engineHost();
  const seen = {};
  const noting =
    (name, result?) =>
    async (_input, { signal, requestId, log, ...extras }) => {
      expect([signal.aborted, requestId, typeof log]).toEqual([false, "request-1", "function"]);
      seen[name] = Object.entries(extras)
        .flatMap(([key, value]) => Object.keys(value).map((member) => `${key}.${member}`))
        .sort();
      return result;
    };
  const processor = (stage) =>
    host.add(stage, {
      check: noting(`${stage} check`, { status: "applicable" }),
      process: noting(`${stage} process`, PASS),
    });
  const stored = await host.stored({
    write: noting("write", {}),
    read: noting("read", { type: "redirect", url: "https://files.test/a" }),
    delete: noting("delete"),
    listFiles: noting("listFiles", { items: [], nextCursor: null }),
  });
  const path = await host.add("path", { generate: noting("generate", { logicalKey: "a" }) });
  await using file = await host.receive("a");
  await host.upload([await processor("upload")]);
  await access(host, [await processor("access")], stored);
  await host.postSave([await host.add("post_save", { execute: noting("execute", {}) })]);
  await host.engine.generate(path.instance, { record: RECORD, metadata: TEXT }, REQUEST);
  await host.engine.write(
    stored.instance,
    { operationId: "o", fileId: "f", storageKey: "a", file },
    REQUEST,
  );
  await host.engine.delete(stored, "o", REQUEST);
  await host.engine.list(stored.instance, { limit: 1 }, REQUEST);

  const list = ["organization.listCollections", "organization.listTags"];
  const all = [
    "data.get",
    "data.set",
    "organization.ensureCollection",
    "organization.ensureTag",
    ...list,
  ];
  expect(seen).toEqual({
    generate: [],
    write: [],
    read: [],
    delete: [],
    listFiles: [],
    "access check": ["data.get"],
    "access process": ["data.get", "data.set"],
    "upload check": ["data.get", ...list],
    "upload process": all,
    execute: all,
  });
});

test("IS-47 IS-51 steps share data within a run, and no two runs do", async () => {
  const host = await engineHost();
  const seen = [];
  const counting =
    (result) =>
    async (_input, { data }) => {
      seen.push(data.get("count") ?? 0);
      data.set("count", seen.at(-1) + 1);
      return result;
    };
  const step = await host.add("upload", { process: counting(PASS) });
  const after = await host.add("post_save", { execute: counting({}) });
  const reader = await host.add("access", { process: counting(PASS) });
  for (let run = 0; run < 2; run++) {
    await host.upload([step, step]);
    await host.postSave([after, after]);
    await (await access(host, [reader, reader])).stream.cancel();
  }
  expect(seen.join("")).toBe("01".repeat(6));
});

test("FP-40 each step sees the file of the one before, and the storage gets the last", async () => {
  const host = await engineHost();
  const steps = await host.addAll("upload", [appending("b"), {}, appending("c")]);
  const { instance } = await host.add("storage", {});
  await using file = await host.receive("a");
  await host.engine.runUpload(
    { file, steps, record: RECORD, organization: host.organization },
    REQUEST,
  );
  expect(host.temporary()).toHaveLength(1);
  await host.engine.write(
    instance,
    { operationId: "o", fileId: "f", storageKey: "k", file },
    REQUEST,
  );
  const { stream } = await host.engine.read(
    { instance, storageKey: "k", locator: null },
    "stream",
    REQUEST,
  );
  expect([await textOf(stream), file.metadata.byteSize]).toEqual(["abc", 3]);
});

test("FP-23 FP-24 later steps see a change of tags, and a check's service ends with it", async () => {
  const host = await engineHost();
  let ofCheck;
  const later = vi.fn(async (_input) => ({ ...PASS, organization: { collectionIds: [] } }));
  const tagger = {
    async check(_input, { organization }) {
      ofCheck = organization;
      return { status: "applicable" };
    },
    async process(_input, { organization }) {
      await expect(ofCheck.listTags()).rejects.toMatchObject({ code: "SCOPE_CLOSED" });
      return {
        ...PASS,
        organization: { tagIds: [(await organization.ensureTag({ name: "cat" })).id] },
      };
    },
  };
  const { organization } = await host.upload(
    await host.addAll("upload", [tagger, { process: later }]),
  );
  expect(organization).toMatchObject({ tags: [{ name: "cat" }], collections: [] });
  expect(later.mock.calls[0][0].record.organization).toEqual(organization);
});

test("FP-41 process runs only after applicable", async () => {
  const host = await engineHost();
  const process = vi.fn();
  const noop = await host.add("upload", { process, check: async () => ({ status: "noop" }) });
  const check = async () => ({ status: "unsupported", reason: "Only GIF." });
  const unsupported = await host.add("upload", { process, check });
  await host.upload([noop, { ...unsupported, onNotApplicable: "skip" }]);
  await expect(host.upload([unsupported])).rejects.toMatchObject({
    code: "UNSUPPORTED",
    message: "Only GIF.",
  });
  expect(process).not.toHaveBeenCalled();
});

test("FP-42 IS-40 a rejection ends the run, with its reason masked", async () => {
  const host = await engineHost();
  const next = vi.fn();
  const process = async () => ({ status: "reject", reason: `Refused by ${SECRET}` });
  const steps = await host.addAll("upload", [{ process }, { check: next }]);
  const error = await host.upload(steps).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "REJECTED", message: expect.stringContaining("Refused by") });
  expect(error.message + JSON.stringify(error)).not.toContain(SECRET);
  expect(next).not.toHaveBeenCalled();
});

test.each([
  ["check", undefined],
  ["check", { status: "pass" }],
  ["check", { status: "unsupported", reason: 1 }],
  ["process", null],
  ["process", { status: "reject" }],
  ["process", { organization: { tagIds: [] } }],
])("FP-42 FP-18 %s may not return %j", async (method, result) => {
  const host = await engineHost();
  const step = await host.add("upload", { [method]: async () => result });
  await expect(host.upload([step])).rejects.toMatchObject({
    code: "PROCESSING_RESULT_INVALID",
    pluginId: step.id,
  });
});

test("FP-42 a plugin's INVALID_INPUT is INVALID_PARAMS, and its other codes stay", async () => {
  const host = await engineHost();
  const throwing = (code) => host.process(() => Promise.reject(new PluginError(code, "No.")));
  await expect(throwing("INVALID_INPUT")).rejects.toMatchObject({ code: "INVALID_PARAMS" });
  await expect(throwing("NETWORK")).rejects.toMatchObject({ code: "PLUGIN_NETWORK" });
});

test("FP-43 access steps leave the original, and their files go with the stream", async () => {
  const host = await engineHost();
  const stored = await host.stored();
  const result = await access(
    host,
    await host.addAll("access", [appending("1"), appending("2")]),
    stored,
  );
  expect(result).toMatchObject({ original: false, metadata: { byteSize: 10 } });
  expect(await textOf(result.stream)).toBe("original12");
  expect(host.temporary()).toEqual([]);
  expect(await textOf((await access(host, [], stored)).stream)).toBe("original");
});

test("FP-43 the original is loaded only by getFile, and once", async () => {
  const host = await engineHost();
  const modes = [];
  const stored = await host.stored({
    async read({ mode }) {
      modes.push(mode);
      const stream = new Blob(["original"]).stream();
      return mode === "auto"
        ? { type: "redirect", url: "https://files.test/a" }
        : { type: "stream", stream };
    },
  });
  expect(await access(host, [await host.add("access", {})], stored)).toMatchObject({
    type: "redirect",
  });
  const check = async ({ getFile }) => (await getFile()) && { status: "applicable" };
  const step = await host.add("access", { check, ...appending("1") });
  await (await access(host, [step], stored)).stream.cancel();
  expect([modes, host.temporary()]).toEqual([["auto", "stream"], []]);
});

test("FP-43 an access result with organization is malformed", async () => {
  const host = await engineHost();
  const process = async (input) => ({ ...(await appending("1").process(input)), organization: {} });
  await expect(access(host, [await host.add("access", { process })])).rejects.toMatchObject({
    code: "PROCESSING_RESULT_INVALID",
  });
  expect(host.temporary()).toEqual([]);
});

test("FP-44 one runtime can forbid caching", async () => {
  const host = await engineHost();
  const steps = await host.addAll("access", [{}, { cacheable: true }, { cacheable: false }]);
  expect(await host.engine.cacheable(steps.slice(0, 2))).toBe(true);
  expect(await host.engine.cacheable(steps)).toBe(false);
});
