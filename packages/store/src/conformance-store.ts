import { setTimeout as sleep } from "node:timers/promises";
import type { Json, Store, StoreWrite } from "@holdfast/registry-core";
import { describe, expect, test, vi } from "vitest";
import { playAgainstModel } from "./conformance-model.js";
import {
  AWKWARD_KEYS,
  committed,
  keysOf,
  type Opener,
  put,
  type StoreSubject,
  UNSTORABLE_KEYS,
} from "./conformance-support.js";
import { STORE_LIMITS } from "./limits.js";

type Open = () => Promise<Required<StoreSubject>>;

const INVALID = { code: "STORE_INVALID_INPUT" };
const PATIENCE = { timeout: 10_000 };

/** Adds the tests that every implementation of the store port must pass. */
export function describeStoreContract(name: string, opener: Opener<Store | StoreSubject>): void {
  const open: Open = async () => {
    const opened = await opener();
    const subject: StoreSubject = "store" in opened ? opened : { store: opened };
    const { store, peer = store, advance = (ms) => sleep(ms) } = subject;
    return { store, peer, advance };
  };

  describe(`the store contract: ${name}`, () => {
    testRecords(open);
    testCommits(open);
    testRanges(open);
    testExpiry(open);
    testWatching(open);

    test.for([1, 2026, 987_654_321])("it agrees with a model, from seed %i", async (seed) => {
      expect.hasAssertions();
      const { store, peer } = await open();
      await playAgainstModel([store, peer], seed);
    });
  });
}

function testRecords(open: Open): void {
  test("a record has its key, its value and the version of its commit", async () => {
    const { store, peer } = await open();
    const version = await committed(store, [put("a", { n: 1 })]);
    const record = { key: "a", value: { n: 1 }, version };
    expect(await peer.get("a")).toEqual(record);
    expect(await store.get("b")).toBeUndefined();
    expect(await store.getMany(["b", "a", "a"])).toEqual([undefined, record, record]);
    expect(await store.getMany([])).toEqual([]);
  });

  test("any JSON comes back as it went in, with its keys in the same order", async () => {
    const { store } = await open();
    const text = ["", "a\0b", "\\u0000", "\ud800", "x\udfff", "😀", "\ufeff\r\n", "'\""];
    const values: Json[] = [null, false, 0, 0.1, -1e300, 2 ** 53, "12", [], {}, ...text];
    values.push({ z: 1, aa: 2, "\0\ud800": 3 }, JSON.parse('{"__proto__":{"a":1}}') as Json);
    for (const value of values) {
      await committed(store, [put("a", value)]);
      expect(JSON.stringify((await store.get("a"))?.value)).toBe(JSON.stringify(value));
    }
  });

  test("values are copied, going in and coming out", async () => {
    const { store } = await open();
    const value = [1];
    const writing = committed(store, [put("a", value)]);
    value.push(2);
    await writing;
    const read = (await store.get("a"))?.value as number[];
    read.push(3);
    expect((await store.get("a"))?.value).toEqual([1]);
  });

  test("a key or value at its limit is kept, and one past it is refused", async () => {
    const { store } = await open();
    // Varied, so that a database cannot make it fit by compression.
    const letters = Array.from({ length: STORE_LIMITS.keyBytes / 2 }, (_, n) => 0x100 + n);
    const key = String.fromCodePoint(...letters);
    const value = "x".repeat(STORE_LIMITS.value.bytes - 2);
    await committed(store, [put(key, value)]);
    expect((await store.get(key))?.value).toHaveLength(value.length);
    await expect(store.commit([], [put(`${key}x`)])).rejects.toMatchObject(INVALID);
    const threeBytesEach = "€".repeat(Math.floor(STORE_LIMITS.keyBytes / 3) + 1);
    await expect(store.get(threeBytesEach)).rejects.toMatchObject(INVALID);
    await expect(store.commit([], [put("a", `${value}x`)])).rejects.toMatchObject(INVALID);
  });

  test("a key that is empty or has a NUL or a lone surrogate is refused everywhere", async () => {
    const { store } = await open();
    for (const key of UNSTORABLE_KEYS) {
      await expect(store.get(key)).rejects.toMatchObject(INVALID);
      await expect(store.getMany([key])).rejects.toMatchObject(INVALID);
      await expect(store.commit([], [put(key)])).rejects.toMatchObject(INVALID);
      await expect(store.commit([{ key, version: null }], [])).rejects.toMatchObject(INVALID);
    }
    await expect(store.count({ prefix: "\ud83d" })).rejects.toMatchObject(INVALID);
    await expect(store.list({ start: "a\0", limit: 1 })).rejects.toMatchObject(INVALID);
  });

  test("the synchronous side, if there is one, has the same records", async ({ skip }) => {
    const { store } = await open();
    const sync = store.sync ?? skip("this store has no synchronous side");
    expect(sync.commit([{ key: "a", version: null }], [put("a")]).ok).toBe(true);
    await committed(store, [put("b")]);
    expect(sync.get("b")).toEqual(await store.get("b"));
    expect(sync.getMany(["a", "c"])).toEqual(await store.getMany(["a", "c"]));
    expect(keysOf(sync.list({ limit: 9 }).records)).toEqual(["a", "b"]);
    expect(sync.count({})).toBe(2);
  });
}

function testCommits(open: Open): void {
  test("a failed check names its key, and nothing is written", async () => {
    const { store } = await open();
    const version = await committed(store, [put("a"), put("b")]);
    const writes: StoreWrite[] = [put("new"), { type: "delete", key: "a" }];
    const failing = [
      { key: "b", version: null },
      { key: "b", version: version + 1 },
      { key: "absent", version },
    ];
    for (const check of failing) {
      const result = await store.commit([{ key: "a", version }, check], writes);
      expect(result).toEqual({ ok: false, conflict: check.key });
    }
    expect(keysOf((await store.list({ limit: 9 })).records)).toEqual(["a", "b"]);
  });

  test("one bad write refuses the whole commit", async () => {
    const { store } = await open();
    const cycle: Json[] = [];
    cycle.push(cycle);
    const values = [Number.NaN, { a: undefined }, new Date(), 1n, cycle];
    const bad = [...values.map((value) => put("b", value as Json)), put("b", 1, Number.NaN)];
    for (const write of bad) {
      await expect(store.commit([], [put("a"), write])).rejects.toMatchObject(INVALID);
    }
    expect(await store.count({})).toBe(0);
  });

  test("the writes of a commit apply in order", async () => {
    const { store } = await open();
    const remove = (key: string): StoreWrite => ({ type: "delete", key });
    await committed(store, [
      put("a", 1),
      put("a", 2),
      put("b"),
      remove("b"),
      remove("c"),
      put("c"),
    ]);
    const records = await store.getMany(["a", "b", "c"]);
    expect(records.map((record) => record?.value)).toEqual([2, undefined, "c"]);
  });

  test("a version is never reused, even after a delete", async () => {
    const { store, peer } = await open();
    const first = await committed(store, [put("a")]);
    await committed(store, [{ type: "delete", key: "a" }]);
    expect(await committed(peer, [put("a")])).toBeGreaterThan(first);
    expect((await store.commit([{ key: "a", version: first }], [])).ok).toBe(false);
  });

  test("of several commits that need a key to be absent, one succeeds", async () => {
    const { store, peer } = await open();
    const racing = [store, peer, store, peer].map((racer, n) =>
      racer.commit([{ key: "lock", version: null }], [put("lock", n)]),
    );
    const results = await Promise.all(racing);
    expect(results.filter(({ ok }) => ok)).toHaveLength(1);
    expect((await store.get("lock"))?.value).toBe(results.findIndex(({ ok }) => ok));
  });

  test("a check protects a key that the commit does not write", async () => {
    const { store, peer } = await open();
    const results = await Promise.all([
      store.commit([{ key: "b", version: null }], [put("a")]),
      peer.commit([{ key: "a", version: null }], [put("b")]),
    ]);
    expect(results.filter(({ ok }) => ok)).toHaveLength(1);
  });

  test("racing writers lose no update, and no reader sees half a commit", async () => {
    const { store, peer } = await open();
    await committed(store, [put("a", 0), put("b", 0)]);
    const addTen = async (writer: Store): Promise<void> => {
      for (let added = 0; added < 10;) {
        const [a, b] = await writer.getMany(["a", "b"]);
        expect(a?.value).toBe(b?.value);
        const next = Number(a?.value) + 1;
        const checks = [{ key: "a", version: a?.version ?? null }];
        if ((await writer.commit(checks, [put("a", next), put("b", next)])).ok) added++;
      }
    };
    await Promise.all([store, peer, store, peer].map(addTen));
    expect((await store.get("b"))?.value).toBe(40);
  });

  test("a commit and a read may name 10,000 keys", async () => {
    const { store } = await open();
    const keys = Array.from({ length: 10_000 }, (_, n) => `key/${n}`);
    const writes = keys.map((key) => put(key));
    await committed(store, writes);
    expect((await store.getMany(keys)).map((record) => record?.value)).toEqual(keys);
  });
}

function testRanges(open: Open): void {
  async function filled(): Promise<Store> {
    const { store } = await open();
    const writes = AWKWARD_KEYS.toReversed().map((key) => put(key));
    await committed(store, writes);
    return store;
  }

  test("keys are distinct, and ordered, by their UTF-8 bytes", async () => {
    const store = await filled();
    const limit = AWKWARD_KEYS.length;
    const page = await store.list({ limit });
    expect(keysOf(page.records)).toEqual(AWKWARD_KEYS);
    expect(page.cursor).toBeUndefined();
    const backwards = await store.list({ limit, reverse: true });
    expect(keysOf(backwards.records)).toEqual(AWKWARD_KEYS.toReversed());
  });

  test("a prefix is plain text, whatever its last character", async () => {
    const store = await filled();
    for (const prefix of ["", ...AWKWARD_KEYS]) {
      const expected = AWKWARD_KEYS.filter((key) => key.startsWith(prefix));
      expect(keysOf((await store.list({ prefix, limit: 99 })).records)).toEqual(expected);
      expect(await store.count({ prefix })).toBe(expected.length);
    }
  });

  test("start is inclusive, end is exclusive, and all the bounds apply", async () => {
    const store = await filled();
    const { records } = await store.list({ prefix: "a", start: "a.", end: "a/b", limit: 9 });
    expect(keysOf(records)).toEqual(["a.", "a/", "a//b"]);
    expect(await store.count({ prefix: "a/", start: "A", end: "z" })).toBe(3);
    expect(await store.count({ start: "z", end: "a" })).toBe(0);
    expect(await store.count({ end: "" })).toBe(0);
  });

  test("a cursor goes on after its page, even if that page has been deleted", async () => {
    const { store } = await open();
    await committed(store, [put("a"), put("b"), put("c")]);
    const { cursor } = await store.list({ limit: 2 });
    await committed(store, [{ type: "delete", key: "b" }, put("aa"), put("bb")]);
    expect(keysOf((await store.list({ limit: 9, cursor })).records)).toEqual(["bb", "c"]);
  });

  test("a limit must be a whole number, 1 or more", async () => {
    const { store } = await open();
    for (const limit of [0, -1, 1.5, Infinity]) {
      await expect(store.list({ limit })).rejects.toMatchObject(INVALID);
    }
  });
}

function testExpiry(open: Open): void {
  test("a record is absent, for reads and checks, from its expiry by the store's clock", async () => {
    const { store, advance } = await open();
    const expiresAt = (await store.now()) + 1000;
    const version = await committed(store, [put("a", 1, expiresAt), put("b")]);
    expect(await store.get("a")).toEqual({ key: "a", value: 1, version, expiresAt });
    while ((await store.now()) < expiresAt) await advance(250);

    expect(await store.get("a")).toBeUndefined();
    expect(await store.getMany(["a"])).toEqual([undefined]);
    expect(await store.list({ limit: 1 })).toEqual({ records: [await store.get("b")] });
    expect(await store.count({})).toBe(1);
    expect((await store.commit([{ key: "a", version }], [])).ok).toBe(false);
    expect((await store.commit([{ key: "a", version: null }], [put("a")])).ok).toBe(true);
  });

  test("a put replaces the expiry, with none or with one that has passed", async () => {
    const { store } = await open();
    const now = await store.now();
    await committed(store, [put("a", 1, now + 60_000), put("b")]);
    const version = await committed(store, [put("a", 2), put("b", 2, now)]);
    expect(await store.getMany(["a", "b"])).toEqual([{ key: "a", value: 2, version }, undefined]);
  });
}

function testWatching(open: Open): void {
  test("a watcher hears once of each commit under its prefix, from any connection", async () => {
    const { store, peer } = await open();
    const heard: string[][] = [];
    await committed(peer, [put("w/before")]);
    // Over a network, this is how a connection learns for certain that the peer's commit is past.
    await committed(store, [put("w/just-before")]);
    const unwatch = store.watch("w/", (keys) => heard.push(keys.toSorted()));
    await committed(store, [put("w/a"), put("w/a"), put("other"), put("w/b")]);
    await committed(store, [put("other")]);
    await store.commit([{ key: "w/a", version: null }], [put("w/failed")]);
    await committed(peer, [{ type: "delete", key: "w/a" }]);
    await vi.waitFor(() => expect(heard).toEqual([["w/a", "w/b"], ["w/a"]]), PATIENCE);
    unwatch();
  });

  test("a watcher can read what it is told of", async () => {
    const { store } = await open();
    const reads: Promise<unknown>[] = [];
    const unwatch = store.watch("", (keys) => reads.push(store.getMany(keys)));
    await committed(store, [put("a", 1)]);
    await vi.waitFor(() => expect(reads).toHaveLength(1), PATIENCE);
    expect(await reads[0]).toMatchObject([{ value: 1 }]);
    unwatch();
  });

  test("a watcher that has ended hears nothing, and one that throws disturbs nobody", async () => {
    const { store } = await open();
    const [ended, last] = [vi.fn(), vi.fn()];
    const end = store.watch("", ended);
    const endFailing = store.watch("", () => {
      throw new Error("A watcher fails on purpose.");
    });
    const endLast = store.watch("", last);
    end();
    await committed(store, [put("a")]);
    await vi.waitFor(() => expect(last).toHaveBeenCalledWith(["a"]), PATIENCE);
    expect(ended).not.toHaveBeenCalled();
    endFailing();
    endLast();
  });
}
