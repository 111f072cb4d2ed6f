import { HoldfastError } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { codeOf, fileHost, until } from "./support.js";

const down = () =>
  new HoldfastError("STORE_UNAVAILABLE", "The store is down.", { retryable: true });

/** The commit that writes under `prefix` rejects, and so may all that follows, until `mend`. */
async function hostThatLoses(prefix: string, { isApplied, staysDown }) {
  let state = "sound";
  const clock = manualClock();
  const wrapStore = (store) => ({
    ...store,
    getMany: async (keys) => (state === "down" ? Promise.reject(down()) : store.getMany(keys)),
    async commit(checks, writes) {
      if (state === "down") throw down();
      const isLost = state === "sound" && writes.some(({ key }) => key.startsWith(prefix));
      if (!isLost) return store.commit(checks, writes);
      if (isApplied) await store.commit(checks, writes);
      state = staysDown ? "down" : "mended";
      throw down();
    },
  });
  const host = await fileHost({ clock, wrapStore });
  async function recover() {
    state = "mended";
    await until(async () => {
      await clock.advance(60_000);
      expect(await host.keysUnder("file-pipeline/intent/")).toEqual([]);
    });
    await host.idle();
  }
  return { ...host, recover };
}

test("an upload succeeds if its last commit rejected but was applied", async () => {
  const host = await hostThatLoses("file-pipeline/file/", { isApplied: true, staysDown: false });
  expect(await host.download(await host.upload("a", "whole"))).toBe("whole");
});

test.each([
  ["intent", true, []],
  ["file", false, []],
  ["file", true, ["a"]],
])("an outage at the %s commit (applied: %s) leaves %j", async (record, isApplied, stored) => {
  const host = await hostThatLoses(`file-pipeline/${record}/`, { isApplied, staysDown: true });
  expect(await codeOf(host.upload("a"))).toBe("STORE_UNAVAILABLE");
  await host.recover();
  expect(await host.stored()).toEqual(stored);
  expect((await host.files.list("ada")).files).toHaveLength(stored.length);
  expect(await host.keysUnder("file-pipeline/object/")).toHaveLength(stored.length);
});
