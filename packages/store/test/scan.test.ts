import { readAll, scan, scanPages } from "@holdfast/registry-core/store-scan";
import { expect, test } from "vitest";
import { put } from "../src/conformance-support.js";
import { open } from "./support.js";

const KEYS = Array.from({ length: 450 }, (_, index) => `b/${String(index).padStart(3, "0")}`);

async function filledStore() {
  const store = await open({ file: ":memory:" });
  await store.commit(
    [],
    ["a", ...KEYS, "c"].map((key) => put(key, 1)),
  );
  return store;
}

test("a scan gives a whole range in order, past the end of a page", async () => {
  const store = await filledStore();
  const keysOf = async (range) => (await readAll(store, range)).map(({ key }) => key);

  expect(await keysOf({ prefix: "b/" })).toEqual(KEYS);
  expect(await keysOf({ prefix: "b/", reverse: true })).toEqual(KEYS.toReversed());
  const sizes = [];
  for await (const page of scanPages(store, { limit: 300 })) sizes.push(page.length);
  expect(sizes).toEqual([300, 152]);
});

test("other work gets a turn during a scan", async () => {
  const store = await filledStore();
  const log = [];
  setImmediate(() => log.push("other work"));

  for await (const { key } of scan(store, { prefix: "b/" })) log.push(key);

  expect(log.indexOf("other work")).toBe(200);
});
