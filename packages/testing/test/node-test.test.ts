import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { example } from "../../../test-support/examples.js";
import { tempDir } from "../../../test-support/files.js";
import { startNode } from "../../../test-support/holdfast.js";

const built = new URL("../dist/index.js", import.meta.url);
const notes = JSON.stringify(example("plugins/notes"));

test("TK-9 under node:test a clean plugin passes, a leak fails, and the process ends", async () => {
  const temp = tempDir();
  const dir = tempDir({
    "plugin.test.mjs": `import assert from "node:assert/strict";
      import { test } from "node:test";
      import { createTestHost } from "${built.href}";

      test("clean", { timeout: 50_000 }, async (t) => {
        const host = await createTestHost({ plugins: [${notes}] });
        t.after(() => host[Symbol.asyncDispose]());
        host.model.script({ tool: "note_add", args: { text: "Milk" } }, "Noted");
        await t.test("turn", async () => assert.equal((await host.turn("Note it")).text, "Noted"));
      });
      test("leaking", async (t) => {
        const register = () => void setInterval(() => {}, 1000);
        const host = await createTestHost({ plugins: [{ id: "leaky", register }] });
        t.after(() => host.close());
      });
      test("never closed", () => createTestHost());`,
  });

  const args = ["--test", "--test-reporter=tap"];
  const { code, stdout } = await startNode(dir, args, { TMPDIR: temp }).ended;

  const results = stdout.match(/^(not )?ok .*/gm);
  expect(results).toEqual(["ok 1 - clean", "not ok 2 - leaking", "ok 3 - never closed"]);
  expect(stdout).toMatch(/plugin\.test\.mjs:12:\d+: an interval of 1000 ms/);
  expect(code).toBe(1);
  expect(readdirSync(temp)).toEqual([]);
});
