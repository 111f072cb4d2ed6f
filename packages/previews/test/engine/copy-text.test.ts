import { Readable } from "node:stream";
import { expect, test } from "vitest";

import { TextRows, wholeRows } from "../../src/yards/postgres/copy-text.js";

test("rows keep their cells and take their edits, in batches of ASCII and of other text", async () => {
  const names = Array.from({ length: 6000 }, (_, row) =>
    row === 3000 ? "Åse" : "\u0001x".repeat(row % 90),
  );
  const sent = Buffer.from(names.map((name, row) => `${row}\t${name}\n`).join(""));
  const chunks = Array.from({ length: Math.ceil(sent.length / 8191) }, (_, index) =>
    sent.subarray(index * 8191, (index + 1) * 8191),
  );

  const batch = new TextRows([false, false]);
  const read = [];
  const written = [];
  for await (const bytes of wholeRows(Readable.from(chunks))) {
    batch.load(bytes);
    for (let row = 0; row < batch.rows; row++) {
      if (read.length % 3 === 0) batch.set(row, 0, "é\t");
      read.push(batch.get(row, 1));
    }
    written.push(batch.encode());
  }

  expect(written.length).toBeGreaterThan(2);
  expect(read).toEqual(names);
  expect(Buffer.concat(written).toString()).toBe(
    names.map((name, row) => `${row % 3 === 0 ? "é\\t" : row}\t${name}\n`).join(""),
  );
});
