import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Connection } from "pg";
import { expect, test } from "vitest";

import { CopyOut } from "../../src/yards/postgres/copy-out.js";

// A real server cannot be made to cut its messages at a chosen byte, so the socket is a stand-in.
function message(type: string, body: string) {
  const bytes = Buffer.from(`${type}....${body}`);
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

function startCopy() {
  const socket = new PassThrough({ objectMode: true });
  const givenToPg: Buffer[] = [];
  socket.on("data", (chunk: Buffer) => givenToPg.push(chunk));
  const copy = new CopyOut("COPY t TO STDOUT");
  copy.submit({ stream: socket, query() {} } as unknown as Connection);
  return { socket, copy, givenToPg };
}

test.each([
  ["the end", Buffer.concat([message("c", ""), message("C", "COPY 4\0")])],
  ["an error", message("E", "Mcancelled\0\0")],
])("PV-53 rows arrive whole however they are cut, and %s is left to pg", async (_, ending) => {
  const rows = ["1\tÅse\n", "\n", `2\t${"long ".repeat(20)}\n`, "d\tE\n"];
  const data = rows.map((row) => message("d", row)).toSpliced(2, 0, message("N", "Mnotice\0\0"));
  const sent = Buffer.concat([message("H", "\0\0\0"), ...data, ending]);
  for (let size = 1; size <= sent.length; size++) {
    const { socket, copy, givenToPg } = startCopy();
    for (let at = 0; at < sent.length; at += size) {
      socket.write(Buffer.from(sent.subarray(at, at + size)));
    }
    await nextTurn();
    copy.handleReadyForQuery();
    expect(await text(copy)).toBe(rows.join(""));
    expect(Buffer.concat(givenToPg)).toEqual(ending);
  }
});

test("PV-53 rows are not taken from the server faster than they are read", async () => {
  const { socket, copy } = startCopy();
  const row = `${"x".repeat(99_999)}\n`;
  for (let count = 0; count < 10; count++) socket.write(message("d", row));
  await nextTurn();
  expect(copy.readableLength).toBe(row.length);

  const reading = text(copy);
  await nextTurn();
  copy.handleReadyForQuery();
  expect(await reading).toHaveLength(10 * row.length);
});
