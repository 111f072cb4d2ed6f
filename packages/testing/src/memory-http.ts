import { createServer, type IncomingMessage, request as send, type Server } from "node:http";
import { type Duplex, duplexPair, Readable } from "node:stream";
import { HoldfastError } from "@holdfast/registry-core";
import type { FetchOptions } from "./types.js";

const ORIGIN = "http://localhost";
const WITHOUT_BODY = [204, 205, 304];

/** Node's own HTTP server and client, joined by streams in place of a port. */
export class MemoryHttp {
  readonly server: Server = createServer((_req, res) => res.writeHead(404).end());
  readonly #connections = new Set<Duplex>();
  readonly #token: string;

  constructor(token: string) {
    this.#token = token;
  }

  async fetch(path: string, { auth = true, ...init }: FetchOptions = {}): Promise<Response> {
    if (!path.startsWith("/")) {
      throw new HoldfastError("INVALID_OPTION", `"${path}" is not a path of the host.`, {
        remedy: 'Start it with "/".',
      });
    }
    // It encodes the body and gives its content type, as `fetch` would.
    const request = new Request(ORIGIN + path, init);
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
    const headers = {
      ...(auth && { authorization: `Bearer ${this.#token}` }),
      ...Object.fromEntries(request.headers),
    };
    const { url, method } = request;
    const createConnection = (): Duplex => this.#connect();
    const options = { method, headers, signal: init.signal ?? undefined, createConnection };
    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      send(url, options, resolve).on("error", reject).end(body);
    });
    return responseOf(incoming);
  }

  /** As when clients go away: a response that a test left unread is no leak of the plugin's. */
  disconnect(): void {
    for (const connection of this.#connections) connection.destroy();
  }

  #connect(): Duplex {
    const [client, served] = duplexPair();
    // Each end of a pair closes alone, unlike those of a socket.
    client.once("close", () => served.destroy());
    served.once("close", () => {
      this.#connections.delete(client);
      client.push(null);
    });
    this.#connections.add(client);
    this.server.emit("connection", asSocket(served));
    return asSocket(client);
  }
}

/** With the members of a socket that handlers commonly use. */
function asSocket(stream: Duplex): Duplex {
  const ignored = (): Duplex => stream;
  return Object.assign(stream, {
    remoteAddress: "127.0.0.1",
    localAddress: "127.0.0.1",
    setTimeout: ignored,
    setNoDelay: ignored,
    setKeepAlive: ignored,
  });
}

function responseOf(incoming: IncomingMessage): Response {
  const { statusCode: status = 500, statusMessage: statusText, headersDistinct } = incoming;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  if (WITHOUT_BODY.includes(status)) {
    incoming.resume();
    return new Response(null, { status, statusText, headers });
  }
  return new Response(Readable.toWeb(incoming) as ReadableStream, { status, statusText, headers });
}
