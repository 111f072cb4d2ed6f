import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { hasScope, type Scope } from "@holdfast/registry-core";
import type { WebSocket } from "ws";
import { failure } from "../calls/answer.js";
import type { IncomingCall, Origin } from "../calls/dispatcher.js";
import { invalidRequest, tooManyCalls } from "../errors.js";
import type { Exchange } from "../exchanges.js";
import type { Serving } from "../serving.js";
import { answerFrame, type BadFrame, CLOSE, eventFrame, parseRequest } from "./frames.js";
import { admit, closeCodeFor, hello } from "./handshake.js";

const LONGEST_FRAME_HEADER = 14;

export interface Peer {
  readonly address: string | undefined;
  /** The origin at which it reached the gateway. */
  readonly gatewayOrigin: string;
}

/** One WebSocket client, from its challenge to its close. */
export class Connection implements Exchange {
  readonly #serving: Serving;
  readonly #ws: WebSocket;
  readonly #socket: Duplex;
  readonly #peer: Peer;
  readonly #id = randomUUID();
  readonly #calls = new AbortController();
  /** Set by the handshake. */
  #origin: Origin | undefined;
  /** The handshake's deadline, and after it the next tick. */
  #cancelTimer: () => void;
  #bytesBeforeConnect = 0;
  #inFlight = 0;
  #seq = 0;
  #wrappingUp = false;

  constructor(serving: Serving, ws: WebSocket, socket: Duplex, peer: Peer) {
    this.#serving = serving;
    this.#ws = ws;
    this.#socket = socket;
    this.#peer = peer;
    const { clock } = serving.registry;
    this.#cancelTimer = clock.after(serving.limits.handshakeTimeoutMs, () =>
      this.#close(CLOSE.policy, "connect was not sent in time"),
    );

    ws.on("message", (data) => this.#receive(data as Buffer));
    ws.on("pong", () => serving.surfaces.renew(this.#id));
    // `ws` has already closed with the code for the error, such as a frame that is too large.
    ws.on("error", () => this.#calls.abort());
    socket.on("data", this.#limitHandshake);
    const payload = { nonce: randomUUID(), ts: clock.now(), capabilities: [] };
    this.#send(JSON.stringify({ type: "event", event: "connect.challenge", payload }));
  }

  sendEvent(frame: (seq: number) => string, scope?: Scope): void {
    if (!this.#origin || (scope && !hasScope(this.#origin.scopes, scope))) return;
    this.#send(frame(++this.#seq));
  }

  wrapUp(): void {
    this.sendEvent(eventFrame("shutdown", { reason: "The gateway is stopping." }));
    this.#wrappingUp = true;
    this.#closeIfWrappedUp();
  }

  cutOff(): void {
    // Aborting answers the calls, and the last answer sends the close frame.
    this.#calls.abort();
    setImmediate(() => this.#ws.terminate());
  }

  onClose(): void {
    this.#serving.surfaces.close(this.#id);
    this.#cancelTimer();
    this.#calls.abort();
  }

  #receive(data: Buffer): void {
    if (this.#ws.readyState !== this.#ws.OPEN) return;
    const { limits } = this.#serving;
    if (!this.#origin && data.length > limits.maxHandshakePayload) return this.#refuseOversized();

    const request = parseRequest(data.toString(), limits.maxDepth);
    if (!this.#origin) this.#connect(request);
    else if ("refusal" in request) this.#refuse(request.id, request.refusal);
    else this.#call(request, this.#origin);
  }

  #connect(request: IncomingCall | BadFrame): void {
    try {
      if ("refusal" in request) throw request.refusal;
      const client = admit(this.#serving, request, this.#id, this.#peer.address);
      this.#serving.surfaces.open(this.#id, this.#peer.gatewayOrigin, client.connect.scopes);
      this.#send(answerFrame(request.id, { ok: true, payload: hello(this.#serving, client) }));
      const { ownerId, connect } = client;
      this.#origin = { client, scopes: connect.scopes, ownerId, signal: this.#calls.signal };
    } catch (error) {
      this.#refuse(request.id, error);
      return this.#close(closeCodeFor(error), "connect failed");
    }
    this.#socket.off("data", this.#limitHandshake);
    this.#cancelTimer();
    this.#scheduleTick();
  }

  #call(request: IncomingCall, origin: Origin): void {
    const { id, method } = request;
    const { maxInFlight } = this.#serving.limits;
    if (method === "connect") return this.#refuse(id, invalidRequest("Already connected."));
    if (this.#inFlight >= maxInFlight) return this.#refuse(id, tooManyCalls(maxInFlight));

    this.#inFlight++;
    this.#serving.dispatcher.dispatch(request, origin, (answer) => {
      this.#send(answerFrame(id, answer));
      this.#inFlight--;
      this.#closeIfWrappedUp();
    });
  }

  #refuse(id: string, error: unknown): void {
    this.#send(answerFrame(id, failure(error, this.#serving.registry.secrets)));
  }

  #scheduleTick(): void {
    const { clock } = this.#serving.registry;
    this.#cancelTimer = clock.after(this.#serving.limits.tickIntervalMs, () => {
      this.#scheduleTick();
      this.sendEvent(eventFrame("tick", { ts: clock.now() }));
      if (this.#serving.surfaces.hasUrls(this.#id)) this.#ws.ping();
    });
  }

  #send(frame: string): void {
    if (this.#ws.readyState !== this.#ws.OPEN) return;
    if (this.#hasStoppedReading()) {
      this.#serving.registry.logger.warn("A client stopped reading and was disconnected.");
      return this.#ws.terminate();
    }
    // The answers to all the requests of one read then leave in one system call.
    if (!this.#socket.writableCorked) {
      this.#socket.cork();
      process.nextTick(this.#flush);
    }
    this.#ws.send(frame);
  }

  #hasStoppedReading(): boolean {
    const { maxBufferedBytes } = this.#serving.limits;
    if (this.#socket.writableLength <= maxBufferedBytes) return false;
    // What we held back ourselves is not the client's fault.
    this.#flush();
    return this.#socket.writableLength > maxBufferedBytes;
  }

  readonly #flush = (): void => this.#socket.uncork();

  /** `ws` has one size limit for a socket's whole life, and would buffer a stranger's frame. */
  readonly #limitHandshake = (chunk: Buffer): void => {
    this.#bytesBeforeConnect += chunk.length;
    const limit = this.#serving.limits.maxHandshakePayload + LONGEST_FRAME_HEADER;
    if (!this.#origin && this.#bytesBeforeConnect > limit) this.#refuseOversized();
  };

  #refuseOversized(): void {
    const limit = this.#serving.limits.maxHandshakePayload;
    this.#close(CLOSE.tooLarge, `frames before connect are limited to ${limit} bytes`);
    this.#socket.removeAllListeners("data").resume().end();
  }

  #closeIfWrappedUp(): void {
    if (this.#wrappingUp && this.#inFlight === 0) this.#close(CLOSE.restart, "gateway stopping");
  }

  #close(code: number, reason: string): void {
    this.#cancelTimer();
    this.#ws.close(code, reason);
  }
}
