import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type Broadcast, type Json, replicasPort } from "@holdfast/registry-core";
import type { WebSocketServer } from "ws";
import { shuttingDown } from "../errors.js";
import { guardSocket, refuseUpgrade } from "../http/replies.js";
import type { Serving } from "../serving.js";
import { Connection } from "./connection.js";
import { eventFrame } from "./frames.js";

const BROADCASTS = "gateway.broadcasts";

/** Accepts WebSocket clients, and relays to them the broadcasts of this and every other replica. */
export class SocketServer {
  readonly #serving: Serving;
  readonly #connections = new Set<Connection>();
  #upgrader: Promise<WebSocketServer> | undefined;

  constructor(serving: Serving) {
    this.#serving = serving;
    const { registry } = serving;
    const replicas = registry.findPort(replicasPort);
    registry.onBroadcast((broadcast) => {
      if (!broadcast.local) replicas?.publish(BROADCASTS, broadcast as unknown as Json);
      this.#relay(broadcast);
    });
    // Straight to the clients: the registry's listeners have heard it where it happened.
    replicas?.subscribe(BROADCASTS, (broadcast) => this.#relay(broadcast as unknown as Broadcast));
  }

  /** It never rejects. */
  async accept(req: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const serving = this.#serving;
    guardSocket(socket);
    try {
      serving.sites.checkHost(req);
      serving.sites.checkOrigin(req);
      const upgrader = await (this.#upgrader ??= createUpgrader(serving.limits.maxPayload));
      if (serving.phase === "stopped") throw shuttingDown();

      const peer = {
        address: req.socket.remoteAddress,
        gatewayOrigin: serving.sites.originOf(req),
      };
      upgrader.handleUpgrade(req, socket, head, (ws) => {
        const connection = new Connection(serving, ws, socket, peer);
        serving.exchanges.add(connection, socket);
        this.#connections.add(connection);
        socket.once("close", () => this.#connections.delete(connection));
      });
    } catch (error) {
      refuseUpgrade(socket, error, serving.registry.secrets);
    }
  }

  #relay({ event, payload, scope }: Broadcast): void {
    if (this.#connections.size === 0) return;
    const frame = eventFrame(event, payload);
    for (const connection of this.#connections) connection.sendEvent(frame, scope);
  }
}

async function createUpgrader(maxPayload: number): Promise<WebSocketServer> {
  const { WebSocketServer } = await import("ws");
  return new WebSocketServer({ noServer: true, clientTracking: false, maxPayload });
}
