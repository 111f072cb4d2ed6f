import { once } from "node:events";
import type { IncomingMessage, Server } from "node:http";
import type { AddressInfo } from "node:net";
import {
  type Generation,
  HoldfastError,
  messageOf,
  oneAtATime,
  problemOf,
  type Registry,
} from "@holdfast/registry-core";
import { boardConfigOf } from "../config.js";
import type { Environment } from "../environment.js";
import { publicKinds, serveResource } from "./serve.js";

const FIELD = "board.sandboxPort";
/** Pages over HTTPS may load from these without it. */
const LOOPBACK = /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/;

interface Open {
  readonly server: Server;
  /** As configured, so 0 for any. */
  readonly wantedPort: number;
}

/** The second origin, which serves public renderer files. It is open only while there are any. */
export class SandboxListener {
  readonly #registry: Registry;
  readonly #inTurn = oneAtATime();
  readonly #told = new WeakSet<Generation>();
  /** Every server that has not closed, the open one and those that are finishing their answers. */
  readonly #servers = new Map<Server, Promise<unknown>>();
  #gatewayAddress: AddressInfo | undefined;
  #open: Open | undefined;
  #failure: HoldfastError | undefined;
  #answering = 0;

  constructor({ registry, gateway }: Environment) {
    this.#registry = registry;
    registry.onChange(() => void this.#update());
    void gateway.listening.then((address) => {
      this.#gatewayAddress = address;
      return this.#update();
    });
  }

  /** Where a browser that sent this request to the gateway finds this listener. */
  async originFor({ headers }: IncomingMessage): Promise<string> {
    // A port that was taken is tried again, so that a retry in the browser can succeed.
    await this.#update();
    if (!this.#open) throw this.#failure ?? new Error("The sandbox listener is not open.");
    const { sandboxOrigin } = boardConfigOf(this.#registry.config);
    if (sandboxOrigin) return new URL(sandboxOrigin).origin;
    const { hostname } = new URL(`http://${headers.host}`);
    // The browser would block the files without a word.
    if (headers["x-forwarded-proto"] === "https" && !LOOPBACK.test(hostname)) {
      throw new Error("Behind an HTTPS proxy, this kind of widget needs board.sandboxOrigin.");
    }
    const { port } = this.#open.server.address() as AddressInfo;
    return new URL(`http://${hostname}:${port}`).origin;
  }

  /** Call it once the registry is closing. */
  async stop(): Promise<void> {
    await this.#update();
    for (const server of this.#servers.keys()) server.closeAllConnections();
    await Promise.all(this.#servers.values());
  }

  #update(): Promise<void> {
    return this.#inTurn(async () => {
      const wantedPort = this.#wantedPort();
      if (wantedPort === this.#open?.wantedPort) return;
      this.#open?.server.close();
      this.#open = undefined;
      this.#dropIdleServers();
      if (wantedPort !== undefined) await this.#listen(wantedPort);
    });
  }

  #wantedPort(): number | undefined {
    const registry = this.#registry;
    if (!this.#gatewayAddress || registry.closing) return undefined;
    if (publicKinds(registry).length === 0) return undefined;
    return boardConfigOf(registry.config).sandboxPort ?? this.#gatewayAddress.port + 1;
  }

  async #listen(wantedPort: number): Promise<void> {
    const { createServer } = await import("node:http");
    const host = this.#gatewayAddress?.address;
    const server = createServer((req, res) => {
      this.#answering += 1;
      res.once("close", () => {
        this.#answering -= 1;
        this.#dropIdleServers();
      });
      void serveResource(this.#registry, req, res);
    });
    try {
      await once(server.listen({ port: wantedPort, host }), "listening");
    } catch (error) {
      return this.#report(listenFailed(error, `port ${wantedPort} on ${host}`));
    }
    server.on("error", ({ message }) => this.#registry.logger.error(`Widget sandbox: ${message}`));
    const closed = new Promise((resolve) => server.once("close", resolve));
    this.#servers.set(
      server,
      closed.then(() => this.#servers.delete(server)),
    );
    this.#open = { server, wantedPort };
  }

  /** A closed server waits for ever on a connection that a browser opened and never used. */
  #dropIdleServers(): void {
    if (this.#answering > 0) return;
    for (const server of this.#servers.keys()) if (!server.listening) server.closeAllConnections();
  }

  #report(failure: HoldfastError): void {
    this.#failure = failure;
    for (const { generation } of publicKinds(this.#registry)) {
      if (this.#told.has(generation)) continue;
      this.#told.add(generation);
      generation.report({ ...problemOf(failure, failure.code), level: "error" });
    }
  }
}

function listenFailed(cause: unknown, place: string): HoldfastError {
  const isTaken = (cause as NodeJS.ErrnoException).code === "EADDRINUSE";
  const reason = isTaken ? "is already in use" : `cannot be opened (${messageOf(cause)})`;
  return new HoldfastError(
    isTaken ? "PORT_IN_USE" : "LISTEN_FAILED",
    `Widgets' public files are not served, because ${place} ${reason}.`,
    { field: FIELD, remedy: `Set ${FIELD} to a free port.`, cause },
  );
}
