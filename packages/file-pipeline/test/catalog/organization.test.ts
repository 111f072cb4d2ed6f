import { expect, test } from "vitest";
import { codeOf, fileHost, until } from "./support.js";

const names = (items) => items.map(({ name }) => name);

/** Runs `work` as an upload step with the organization service, and gives what it gives. */
async function asStep(host, work, ownerId: string | null = "ada") {
  let result;
  host.on.step = async (input, context) => void (result = await work(context.organization, input));
  await host.upload("*", "text", { ownerId });
  return result;
}

const stepHost = (options = {}) =>
  fileHost({ upload: ["step"], files: { guestUploads: true }, ...options });

test("FP-14 FP-15 FP-16 FP-21 ensure finds a name in any case, and alters and attaches nothing", async () => {
  const host = await stepHost();
  const made = await host.files.tags.create("ada", { name: "Café Noir", description: "Mine" });
  const [same, spaced, collection] = await asStep(host, async (service) => [
    await service.ensureTag({ name: "  CAFE\u0301 noir\n" }),
    await service.ensureTag({ name: "Café  Noir" }),
    await service.ensureCollection({ name: "Café Noir" }),
  ]);
  expect(same).toEqual({ id: made.id, name: "Café Noir" });
  expect(new Set([made.id, spaced.id, collection.id]).size).toBe(3);
  expect((await host.files.tags.list("ada", { q: "é n" })).items).toEqual([made]);
  expect((await host.files.list("ada")).files).toMatchObject([{ tags: [], collections: [] }]);
});

test("FP-21 a name is normalised again after lower-casing", async () => {
  const { tags } = (await fileHost()).files;
  // Only the small letter has a composed form.
  const upper = await tags.create("ada", { name: "J\u030c" });
  expect((await tags.create("ada", { name: "\u01f0" })).id).toBe(upper.id);
});

test("FP-21 ensures of one name at once, through two hosts, make one item", async () => {
  const first = await fileHost();
  const hosts = [first, await fileHost({ dir: first.dir })];
  const spellings = ["sea", "Sea", "SEA", " sea", "sEa", "seA"];
  const made = spellings.map((name, n) => hosts[n % 2].files.tags.create("ada", { name }));
  expect(new Set((await Promise.all(made)).map(({ id }) => id)).size).toBe(1);
});

test("FP-20 a name is trimmed, normalised, and limited in code points", async () => {
  await asStep(await stepHost(), async (service) => {
    expect((await service.ensureTag({ name: " e\u0301 " })).name).toBe("é");
    await service.ensureTag({ name: "😀".repeat(64) });
    await service.ensureCollection({ name: "😀".repeat(100) });
    for (const name of ["", "  ", "😀".repeat(65), "a\tb", "a\u0085b", "\ud800", 7, undefined]) {
      expect(await codeOf(service.ensureTag({ name }))).toBe("INVALID_INPUT");
    }
    expect(await codeOf(service.ensureCollection({ name: "a".repeat(101) }))).toBe("INVALID_INPUT");
  });
});

test("FP-12 FP-22 pages are by folded name, with a literal q and no clamping", async () => {
  await asStep(await stepHost(), async (service) => {
    const numbered = Array.from({ length: 52 }, (_, n) => `n${String(n).padStart(2, "0")}`);
    for (const name of ["b 5%", "Z", "A", ...numbered]) await service.ensureTag({ name });
    const page = await service.listTags();
    expect([page.total, page.items.length]).toEqual([55, 50]);
    expect(names(page.items).slice(0, 3)).toEqual(["A", "b 5%", "n00"]);
    expect(names((await service.listTags({ limit: 100, offset: 53 })).items)).toEqual(["n51", "Z"]);
    expect(await service.listTags({ q: "N5", limit: 1 })).toMatchObject({ total: 2, items: [{}] });
    expect(names((await service.listTags({ q: "%" })).items)).toEqual(["b 5%"]);
    expect((await service.listTags({ q: "tag" })).total).toBe(0);
    const bad = [{ limit: 0 }, { limit: 101 }, { limit: "5" }, { offset: -1 }, { offset: 0.5 }];
    for (const query of [...bad, { q: 5 }]) {
      expect(await codeOf(service.listTags(query))).toBe("INVALID_INPUT");
    }
  });
});

test("FP-3 FP-13 the service reaches only the items of the file's owner", async () => {
  const host = await stepHost();
  const theirs = await host.files.tags.create("bob", { name: "private" });
  const [page, made] = await asStep(host, async (service) => [
    await service.listTags({ ownerId: "bob" }),
    await service.ensureTag({ name: "private", ownerId: "bob" }),
  ]);
  expect(page).toEqual({ items: [], total: 0 });
  expect(made.id).not.toBe(theirs.id);
  expect(await asStep(host, (service) => service.listTags(), "bob")).toEqual({
    items: [{ id: theirs.id, name: "private" }],
    total: 1,
  });
});

test("FP-4 FP-10 FP-11 a guest's file has no organization", async () => {
  const host = await stepHost();
  const guest = { ownerId: null };
  const check = async (service, { record }) => {
    expect(record).toMatchObject({ ...guest, organization: { tags: [], collections: [] } });
    const calls = ["listTags", "listCollections", "ensureTag", "ensureCollection"];
    return Promise.all(calls.map((call) => codeOf(service[call]({ name: "a" }))));
  };
  expect(await asStep(host, check, null)).toEqual(Array(4).fill("FORBIDDEN"));

  const { id } = await host.files.tags.create("ada", { name: "a" });
  host.on.step = () => ({ status: "pass", organization: { tagIds: [id] } });
  expect(await codeOf(host.upload("a", "a", guest))).toBe("FORBIDDEN");
  host.on.step = () => ({ status: "pass", organization: { tagIds: [], collectionIds: [] } });
  expect(await host.upload("a", "a", guest)).toMatchObject({ tags: [], collections: [] });
});

test("FP-6 FP-7 FP-23 a list is kept, cleared or replaced, and later steps see it", async () => {
  const host = await fileHost({ upload: ["first", "second", "third"] });
  const create = (name) => host.files.tags.create("ada", { name });
  const made = [await create("a"), await create("b"), await create("c")];
  const [low, high, dropped] = made
    .map(({ id, name }) => ({ id, name }))
    .toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const album = await host.files.collections.create("ada", { name: "album" });
  const seen: unknown[] = [];
  const setting = (organization) => (input) => {
    seen.push(input.record.organization);
    return { status: "pass", organization };
  };
  host.on.first = setting({ tagIds: [high.id, low.id, high.id] });
  host.on.second = setting({ collectionIds: [] });
  host.on.third = setting({});
  const file = await host.upload("a", "a", { tagIds: [dropped.id], collectionIds: [album.id] });
  const collections = [{ id: album.id, name: "album" }];
  expect(seen).toEqual([
    { tags: [dropped], collections },
    { tags: [low, high], collections },
    { tags: [low, high], collections: [] },
  ]);
  expect(file).toMatchObject({ tags: [low, high], collections: [] });
});

test("FP-6 FP-17 FP-18 FP-24 a bad organization fails the upload, and ensured items stay", async () => {
  const host = await stepHost();
  const theirs = await host.files.tags.create("bob", { name: "theirs" });
  const album = await host.files.collections.create("ada", { name: "album" });
  const many: string[] = [];
  for (let n = 0; n < 101; n++) {
    many.push((await host.files.tags.create("ada", { name: `${n}` })).id);
  }
  const refusalOf = (result) => {
    host.on.step = async (_input, { organization }) => {
      await organization.ensureTag({ name: "stays" });
      return result;
    };
    return codeOf(host.upload("*"));
  };
  const lists = [[theirs.id], [album.id], ["stays"], [{ id: many[0] }], many, many[0]];
  for (const organization of [...lists.map((tagIds) => ({ tagIds })), { ownerId: "bob" }]) {
    expect(await refusalOf({ status: "pass", organization })).toBe("INVALID_INPUT");
  }
  expect(await refusalOf({ organization: {} })).toBe("PROCESSING_RESULT_INVALID");
  expect(await host.stored()).toEqual([]);
  expect((await host.files.tags.list("ada", { q: "stays" })).items).toMatchObject([
    { fileCount: 0 },
  ]);
  const hundred = [...many.slice(1), many[1]];
  expect(await refusalOf({ status: "pass", organization: { tagIds: hundred } })).toBe("no error");
});

test("FP-8 FP-9 FP-19 FP-24 each stage has its share of the service, for that call only", async () => {
  const offered = {};
  let ofCheck;
  let late;
  const note = (stage) => (_input, context) => {
    const calls = ["listTags", "listCollections", "ensureTag", "ensureCollection"];
    offered[stage] =
      context.organization && calls.filter((call) => context.organization[call]).length;
  };
  const on = {
    stepCheck(input, context) {
      note("check")(input, context);
      ofCheck = context.organization;
    },
    async step(input, context) {
      note("process")(input, context);
      late = await codeOf(ofCheck.listTags());
    },
    generate: note("path"),
    written: note("storage"),
    view: note("access"),
    scan: note("postSave"),
  };
  const host = await stepHost({ on, postSave: ["scan"] });
  await host.download(await host.reaches(await host.upload("a"), "done"));
  expect(offered).toStrictEqual({
    check: 2,
    process: 4,
    postSave: 4,
    path: undefined,
    storage: undefined,
    access: undefined,
  });
  expect(late).toBe("SCOPE_CLOSED");
});

test("FP-19 the service rejects once its call's signal has aborted", async () => {
  const host = await stepHost();
  const caller = new AbortController();
  let late;
  host.on.step = async (_input, { organization }) => {
    caller.abort();
    late = await codeOf(organization.ensureTag({ name: "late" }));
  };
  expect(await codeOf(host.upload("a", "a", { signal: caller.signal }))).toBe("CANCELLED");
  await until(() => expect(late).toBe("SCOPE_CLOSED"));
});

test("files are listed newest first, whole or by item, and a deletion upsets no cursor", async () => {
  const { files, upload } = await fileHost();
  const { id: tagId } = await files.tags.create("ada", { name: "odd" });
  const made = [];
  for (let n = 0; n < 5; n++) {
    made.push(await upload(`${n}`, "x", { tagIds: n % 2 ? [tagId] : [] }));
  }
  const listed = (page) => page.files.map(({ originalName }) => originalName).join("");
  const first = await files.list("ada", { limit: 2 });
  await files.delete("ada", made[3].id);
  const rest = await files.list("ada", { limit: 3, cursor: first.cursor });
  expect([listed(first), listed(rest), rest.cursor]).toEqual(["43", "210", undefined]);
  await files.organize("ada", made[4].id, { tagIds: [tagId] });
  expect(listed(await files.list("ada", { tagId }))).toBe("41");
  await files.organize("ada", made[1].id, { tagIds: [] });
  expect(listed(await files.list("ada", { tagId }))).toBe("4");
  expect(await codeOf(files.list("ada", { cursor: "../x" }))).toBe("INVALID_INPUT");
});

test("renaming an item shows on its files, and deleting it keeps them", async () => {
  const { files, upload, idle, keysUnder } = await fileHost();
  const { id } = await files.tags.create("ada", { name: "old" });
  await files.tags.create("ada", { name: "taken" });
  const file = await upload("a", "a", { tagIds: [id] });
  expect(await codeOf(files.tags.rename("ada", id, { name: "TAKEN" }))).toBe("CONFLICT");
  await files.tags.rename("ada", id, { name: "new" });
  await files.tags.rename("ada", id, { name: "New" });
  expect(names((await files.tags.list("ada")).items)).toEqual(["New", "taken"]);
  expect((await files.get("ada", file.id)).tags).toEqual([{ id, name: "New" }]);
  await files.tags.delete("ada", id);
  expect((await files.get("ada", file.id)).tags).toEqual([]);
  await idle();
  expect((await keysUnder("file-pipeline/")).filter((key) => key.includes(id))).toEqual([]);
});
