import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PluginError } from "@holdfast/instance-services/plugin";
import { expect, test } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { codeOf, fileHost, gate, until } from "./support.js";

const LONG = "0123456789".repeat(50_000);
const textOf = async (file) => new Response(await file.openRead()).text();

test("FP-40 steps run in order on each other's file, then generate, write and post-save", async () => {
  const log: string[] = [];
  const append = (word) => async (input) => {
    const text = await textOf(input.file);
    log.push(`${word} saw ${text}`);
    const output = await input.createOutput();
    await output.write(new Blob([`${text}+${word}`]).stream());
    return { status: "replace", output };
  };
  const later = gate();
  const on = {
    one: append("one"),
    two: append("two"),
    generate: ({ metadata }) => log.push(`generate saw ${metadata.byteSize} bytes`),
    written: () => log.push("write"),
    async scan({ file }) {
      await later.wait();
      log.push(`scan saw ${await textOf(file)}`);
    },
  };
  const host = await fileHost({ on, upload: ["one", "two"], postSave: ["scan"] });
  const file = await host.upload("a.txt", "a");
  expect(file.processing.status).toBe("pending");
  later.open();
  await host.reaches(file, "done");
  expect(log).toEqual([
    "one saw a",
    "two saw a+one",
    "generate saw 9 bytes",
    "write",
    "scan saw a+one+two",
  ]);
});

test("FP-2 FP-5 origin and owner may differ, and no plugin changes either", async () => {
  const seen: unknown[] = [];
  const on = {
    meddle({ record }) {
      seen.push(structuredClone(record));
      Reflect.set(record, "ownerId", "eve");
      Reflect.set(record, "id", "mine");
      Reflect.set(record.origin, "userId", "eve");
    },
  };
  const host = await fileHost({ on, upload: ["meddle"] });
  const file = await host.upload("a", "a", { userId: "bob" });
  const identity = { id: file.id, ownerId: "ada", origin: { kind: "upload", userId: "bob" } };
  expect(seen).toMatchObject([identity]);
  expect(await host.files.get("ada", file.id)).toMatchObject(identity);
});

test("guests cannot upload unless the config allows it", async () => {
  const host = await fileHost();
  expect(await codeOf(host.upload("a", "a", { ownerId: null }))).toBe("FORBIDDEN");
});

test("FP-46 the public path is the prefix and the encoded segments", async () => {
  const files = { pathPrefix: "/pics/", publicUrl: "https://example.test/" };
  const host = await fileHost({ files });
  const file = await host.upload("été/50% & more.txt", "hi");
  expect(file.url).toBe("https://example.test/pics/%C3%A9t%C3%A9/50%25%20%26%20more.txt");
  expect(await host.download({ publicPath: "/pics/%c3%a9té/50%25 & more.txt" })).toBe("hi");
  expect(await codeOf(host.files.find("/pics/%E0%"))).toBe("NOT_FOUND");
  expect(await codeOf(host.files.find(file.publicPath.replace("pics", "pica")))).toBe("NOT_FOUND");
});

test("fifty uploads of one name at once get fifty URLs, each with its own bytes", async () => {
  const host = await fileHost();
  const { id } = await host.files.tags.create("ada", { name: "all" });
  const texts = Array.from({ length: 50 }, (_, index) => `content ${index}`);
  const files = await Promise.all(
    texts.map((text) => host.upload("*.txt", text, { tagIds: [id] })),
  );
  expect(new Set(files.map(({ url }) => url)).size).toBe(50);
  expect(await Promise.all(files.map((file) => host.download(file)))).toEqual(texts);
  expect((await host.files.tags.list("ada")).items).toMatchObject([{ fileCount: 50 }]);
});

test.each([
  ["public path", (index) => `same>key-${index}`],
  ["storage key", (index) => `path-${index}>same`],
])(
  "FP-46 of uploads through two hosts to one %s, one wins and keeps its bytes",
  async (_, name) => {
    const first = await fileHost();
    const hosts = [first, await fileHost({ dir: first.dir })];
    const uploads = [0, 1, 2, 3, 4, 5].map((n) => hosts[n % 2].upload(name(n), `content ${n}`));
    const codes = await Promise.all(uploads.map(codeOf));
    expect(codes.filter((code) => code === "CONFLICT")).toHaveLength(5);
    const winner = codes.indexOf("no error");
    await first.idle();
    expect(await first.download(await uploads[winner])).toBe(`content ${winner}`);
    expect(await first.stored()).toHaveLength(1);
  },
);

test("FP-46 bytes that the storage had before survive a conflict and a failed write", async () => {
  const host = await fileHost();
  writeFileSync(join(host.root, "old"), "precious");
  expect(await codeOf(host.upload("old"))).toBe("CONFLICT");
  host.on.beforeWrite = () => Promise.reject(new PluginError("NETWORK", "Down."));
  expect(await codeOf(host.upload("old"))).toBe("PLUGIN_NETWORK");
  await host.idle();
  expect(readFileSync(join(host.root, "old"), "utf8")).toBe("precious");
  expect(await host.keysUnder("file-pipeline/object/")).toEqual([]);
});

test("FP-46 bytes that appear just before the write survive its conflict", async () => {
  const host = await fileHost();
  host.on.beforeWrite = () => writeFileSync(join(host.root, "raced"), "theirs");
  expect(await codeOf(host.upload("raced"))).toBe("CONFLICT");
  await host.idle();
  expect(readFileSync(join(host.root, "raced"), "utf8")).toBe("theirs");
});

test("a write that fails halfway leaves nothing, and its name is free again", async () => {
  const host = await fileHost({ on: { writing: () => Promise.reject(new Error("Disk full.")) } });
  expect(await codeOf(host.upload("a", LONG))).toBe("PLUGIN_FAILED");
  delete host.on.writing;
  expect(await host.download(await host.upload("a", "again"))).toBe("again");
});

test("an upload that is cancelled during its write leaves nothing", async () => {
  const caller = new AbortController();
  const host = await fileHost({ on: { written: () => caller.abort() } });
  expect(await codeOf(host.upload("a", "a", { signal: caller.signal }))).toBe("CANCELLED");
  await host.idle();
  expect([await host.stored(), await host.files.list("ada")]).toEqual([[], { files: [] }]);
});

test("recovery leaves alone an upload that another host is still writing", async () => {
  const writing = gate();
  const first = await fileHost({ on: { writing: writing.wait } });
  const upload = first.upload("a", "slow");
  await writing.reached;
  const second = await fileHost({ dir: first.dir });
  await second.registry.close();
  writing.open();
  expect(await first.download(await upload)).toBe("slow");
});

test("a write that lands after its upload was given up is removed", async () => {
  const stalled = gate();
  const first = await fileHost({ on: { beforeWrite: stalled.wait } });
  const upload = codeOf(first.upload("a"));
  await stalled.reached;
  const [lease] = await first.keysUnder("file-pipeline/uploading/");
  await first.store.commit([], [{ type: "delete", key: lease }]);
  await fileHost({ dir: first.dir });
  await until(async () => expect(await first.keysUnder("file-pipeline/object/")).toEqual([]));
  stalled.open();
  expect(await upload).toBe("LEASE_LOST");
  await first.idle();
  expect(await first.stored()).toEqual([]);
});

test("FP-47 the locator comes back unchanged, and a removal's retries keep its operationId", async () => {
  const clock = manualClock();
  const [reads, deletes] = [[], []];
  const host = await fileHost({ clock });
  const file = await host.upload("four");
  host.on.read = (input) => reads.push(input);
  host.on.delete = (input) => {
    if (deletes.push(input) === 1) throw new PluginError("NETWORK", "Down.", true);
  };
  await host.download(file);
  await host.files.delete("ada", file.id);
  expect(await codeOf(host.files.find(file.publicPath))).toBe("NOT_FOUND");
  await until(() => expect(deletes).toHaveLength(1));
  await host.idle(false);
  expect(await host.stored()).toEqual(["four"]);
  await clock.advance(2000);
  await host.idle();
  expect(await host.stored()).toEqual([]);
  expect(reads).toMatchObject([{ storageKey: "four", locator: { shelf: 4 } }]);
  expect(deletes).toEqual([deletes[0], deletes[0]]);
  expect(deletes[0].locator).toEqual({ shelf: 4 });
});

test("FP-47 NOT_FOUND from delete is success", async () => {
  const on = { delete: () => Promise.reject(new PluginError("NOT_FOUND", "Gone.")) };
  const host = await fileHost({ on });
  await host.files.delete("ada", (await host.upload("a")).id);
  await host.idle();
  expect(await host.keysUnder("file-pipeline/object/")).toEqual([]);
});

test("a deletion waits for a download in progress, and then removes the bytes", async () => {
  const clock = manualClock();
  const host = await fileHost({ clock });
  const file = await host.upload("a", LONG.slice(0, 20_000));
  const found = await host.files.find(file.publicPath);
  const { stream } = await found.open();
  await host.files.delete("ada", file.id);
  expect(await codeOf(found.open())).toBe("NOT_FOUND");
  await clock.advance(3000);
  await host.idle(false);
  expect(await new Response(stream).text()).toBe(LONG.slice(0, 20_000));
  await clock.advance(1000);
  await host.idle();
  expect(await host.stored()).toEqual([]);
});

test("a name can be used again straight after its file is deleted", async () => {
  const host = await fileHost();
  await host.files.delete("ada", (await host.upload("a", "old")).id);
  const file = await host.upload("a", "new");
  await host.idle();
  expect(await host.download(file)).toBe("new");
});

test.each([
  ["saving its settings", (host) => host.instances.update(NEW_SETTINGS)],
  ["reloading its plugin", (host) => host.reload()],
])("IS-54 %s breaks neither an upload to a storage nor a download", async (_, replace) => {
  const host = await fileHost();
  await host.instances.create({ id: "saved", type: "test.disk", config: {} });
  const { pipeline } = await host.files.pipeline();
  await host.files.setPipeline({ ...pipeline, storage: "saved" }, 0);
  const text = LONG.slice(0, 20_000);
  const { stream } = await (
    await host.files.find((await host.upload("a", text)).publicPath)
  ).open();
  const writing = gate();
  let disposals = 0;
  Object.assign(host.on, { writing: writing.wait, disposed: () => disposals++ });
  const upload = host.upload("b", text);
  await writing.reached;

  await replace(host);
  writing.open();
  expect(await host.download(await upload)).toBe(text);
  expect(disposals).toBe(0);
  expect(await new Response(stream).text()).toBe(text);
  await until(() => expect(disposals).toBe(1));
});

const NEW_SETTINGS = { id: "saved", expectedVersion: 1, config: { note: "new" } };

test("a revision follows the file, the parameters that reach a step, and the pipeline", async () => {
  const host = await fileHost({ on: { viewCheck: () => expect.unreachable() } });
  const [a, b] = [await host.upload("a"), await host.upload("b")];
  const revision = async (file, query = "") =>
    (await host.files.find(file.publicPath, new URLSearchParams(query))).revision;
  const plain = await revision(a);
  expect(await revision(a, "undeclared=1")).toBe(plain);
  const others = [await revision(b), await revision(a, "size=1"), await revision(a, "size=2")];
  await host.files.setPipeline({ ...(await host.files.pipeline()).pipeline, access: [] }, 0);
  expect(new Set([plain, ...others, await revision(a)]).size).toBe(5);
  await host.files.setPipeline(null, 1);
  expect(await codeOf(revision(a, "size=big"))).toBe("INVALID_PARAMS");
});
