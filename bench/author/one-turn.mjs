// Prints the times of a whole turn on a fresh test host: the first in this process, and a later one.
import assert from "node:assert/strict";

const started = performance.now();
const { createTestHost } = await import("@holdfast/testing");
const importMs = performance.now() - started;
const plugin = new URL("../../examples/plugins/notes", import.meta.url);

async function timeTurn() {
  const start = performance.now();
  const host = await createTestHost({ plugins: [plugin] });
  host.model.script({ tool: "note_add", args: { text: "Milk" } }, "Noted.");
  const { text, toolCalls } = await host.turn("Note that we need milk.");
  await host.close();
  assert.deepEqual([toolCalls[0].text, text], ["Saved.", "Noted."]);
  return performance.now() - start;
}

const firstMs = importMs + (await timeTurn());
console.log(JSON.stringify({ firstMs, laterMs: await timeTurn() }));
