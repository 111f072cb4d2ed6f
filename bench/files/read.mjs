import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { fileURLToPath } from "node:url";
import { nanosecondsEach, timesAsLong } from "../kernel/rounds.mjs";
import { withHost, withServer } from "./servers.mjs";

const STATIC_SERVER = fileURLToPath(new URL("static-server.mjs", import.meta.url));
const WIDTH = 400;

export async function readRow(photo) {
  const { result } = await withHost({}, async (upload) => {
    const resized = `${(await upload(photo)).url}?width=${WIDTH}`;
    const bytes = Buffer.from(await (await fetch(resized)).arrayBuffer());
    const peer = { args: [STATIC_SERVER], files: { "small.jpg": bytes } };
    const { result: times } = await withServer(peer, async ({ url }) => {
      const readers = [resized, `${url}/small.jpg`].map((each) => readerOf(each, bytes.length));
      try {
        return await nanosecondsEach(...readers.map(({ read }) => read));
      } finally {
        for (const { close } of readers) close();
      }
    });
    return { times, size: bytes.length };
  });
  return {
    work: `read a cached ${Math.round(result.size / 1000)} kB thumbnail`,
    unit: "µs",
    peerName: "send, a static file server",
    ...timesAsLong(...result.times.map((nanoseconds) => nanoseconds / 1000), 1.5),
  };
}

/** A bare socket, since an HTTP client's own time would hide the difference between servers. */
function readerOf(address, size) {
  const { hostname, host, port, pathname, search } = new URL(address);
  const request = `GET ${pathname}${search} HTTP/1.1\r\nhost: ${host}\r\n\r\n`;
  const socket = connect({ host: hostname, port, noDelay: true });
  let left = 0;
  socket.on("data", (data) => {
    if (left === 0) {
      assert.equal(data.toString("latin1", 0, 12), "HTTP/1.1 200");
      left = data.indexOf("\r\n\r\n") + 4 + size;
    }
    left -= data.length;
    if (left === 0) socket.emit("answered");
  });
  return {
    read: async (count) => {
      for (let done = 0; done < count; done++) {
        socket.write(request);
        await once(socket, "answered");
      }
    },
    close: () => socket.destroy(),
  };
}
