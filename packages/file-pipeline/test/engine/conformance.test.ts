import { expect, test } from "vitest";
import { localStorage } from "../../../../plugins/files/src/local-storage.js";
import { tempDir } from "../../../../test-support/files.js";
import { describeStoragePlugin } from "../../src/conformance.js";
import { checks } from "../../src/conformance/checks.js";
import { runCheck } from "../../src/conformance/trial.js";
import { definitionOf, memoryStorage, SECRET } from "./support.js";

describeStoragePlugin("the bundled local storage", () => ({
  definition: localStorage,
  config: { directory: tempDir() },
}));

async function failuresOf(change: (sound, files: Map<string, Buffer>) => object) {
  const failures = [];
  for (const [title, check] of Object.entries(checks)) {
    const files = new Map();
    const sound = memoryStorage(files);
    const definition = definitionOf("demo", "storage", { ...sound, ...change(sound, files) });
    await runCheck(check, { definition, secrets: { token: SECRET } }).catch(() =>
      failures.push(title),
    );
  }
  return failures;
}

test("a sound storage passes", async () => {
  expect(await failuresOf(() => ({}))).toEqual([]);
});

test.each([
  [
    "never overwrites",
    (sound, files) => ({
      write: (input) => (files.delete(input.storageKey), sound.write(input)),
    }),
  ],
  [
    "shows no part",
    (sound, files) => ({
      write: (input) =>
        sound.write(input).catch((error) => {
          if (!files.has(input.storageKey)) files.set(input.storageKey, Buffer.from("part"));
          throw error;
        }),
    }),
  ],
  ["deletes one file", () => ({ delete: async () => {} })],
  ["earlier runtime", (_sound, files) => ({ dispose: () => files.clear() })],
  ["large files", () => ({ read: async () => ({ type: "redirect", url: "https://files.test" }) })],
  ["lists each file", () => ({ listFiles: async () => ({ items: [], nextCursor: null }) })],
  [
    "its secrets",
    (sound) => ({
      write: async (input) => ({ ...(await sound.write(input)), locator: `/?key=${SECRET}` }),
    }),
  ],
])('a storage that breaks "%s" fails that check', async (title, change) => {
  expect(await failuresOf(change)).toContainEqual(expect.stringContaining(title));
});
