import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

interface Pair {
  near: Socket;
  far: Socket;
  silent: boolean;
}

const BACKEND_KEY_DATA = Buffer.from("K\0\0\0\x0c");

/** A pooler, too, does not tell its client the id of the server's process. */
function withoutProcessId(bytes: Buffer): Buffer {
  const at = bytes.includes("server_version") ? bytes.indexOf(BACKEND_KEY_DATA) : -1;
  if (at >= 0) bytes.writeInt32BE(0, at + BACKEND_KEY_DATA.length);
  return bytes;
}

/** The network between a store and the test's own server, which can be made to fail. */
export async function faultyLink(serverUrl: string) {
  const url = new URL(serverUrl);
  const serverPort = Number(url.port);
  const pairs = new Set<Pair>();
  let mode: "open" | "hung" | "refusing" = "open";
  let onCommit: ((pair: Pair, bytes: Buffer) => void) | undefined;

  const proxy = createServer({ noDelay: true }, (near) => {
    if (mode === "refusing") return void near.destroy();
    const far = connect({ host: "127.0.0.1", port: serverPort, noDelay: true });
    const pair = { near, far, silent: mode === "hung" };
    pairs.add(pair);
    near.on("data", (bytes) => {
      const intercept = bytes.includes("doomed") && bytes.includes("commit") && onCommit;
      if (intercept) {
        onCommit = undefined;
        intercept(pair, bytes);
      } else if (!pair.silent) {
        far.write(bytes);
      }
    });
    far.on("data", (bytes) => pair.silent || near.write(withoutProcessId(bytes)));
    near.on("error", () => {}).on("close", () => pair.silent || far.destroy());
    far.on("error", () => {}).on("close", () => pair.silent || near.destroy());
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const cutAll = () => pairs.forEach(({ near, far }) => [near.destroy(), far.destroy()]);
  const silenceAll = () => pairs.forEach((pair) => (pair.silent = true));
  onTestFinished(() => {
    cutAll();
    proxy.close();
  });
  url.port = String((proxy.address() as AddressInfo).port);

  return {
    url: url.href,
    /** The connections that there are carry nothing more, and neither side is told. */
    silenceAll,
    hang() {
      mode = "hung";
      silenceAll();
    },
    refuse() {
      mode = "refusing";
      cutAll();
    },
    mend: () => void (mode = "open"),
    /** Hands over the bytes of the next commit to the key `doomed`, which go no further. */
    interceptCommit: () =>
      new Promise<{ deliver: () => void; cut: () => void; hasEnded: () => boolean }>((resolve) => {
        onCommit = (pair, bytes) => {
          pair.silent = true;
          resolve({
            deliver: () => void pair.far.write(bytes),
            cut: () => pair.near.destroy(),
            hasEnded: () => pair.far.closed,
          });
        };
      }),
  };
}
