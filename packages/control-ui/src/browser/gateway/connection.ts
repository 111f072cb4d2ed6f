import { hasScope, type Scope } from "@holdfast/registry-core/scopes";
import { Emitter, type Unsubscribe } from "../emitter.js";
import { CallError, disconnected, type Hello } from "./protocol.js";
import { Socket } from "./socket.js";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

export type ConnectionState = "signed-out" | "connecting" | "connected" | "reconnecting";

/** The dashboard's link to the gateway. It reconnects until it is signed out or refused. */
export class Connection {
  state: ConnectionState = "signed-out";
  /** Kept while reconnecting, so that pages stay as they are. */
  hello: Hello | undefined;
  /** Why the host refused the last token. */
  refusal: CallError | undefined;
  readonly changed = new Emitter();
  /** After every hello. Events may have been missed before it, so read again what they report. */
  readonly connected = new Emitter();

  readonly #url: URL;
  readonly #events = new Emitter<{ name: string; payload: unknown }>();
  #token: string | undefined;
  #socket: Socket | undefined;
  #failures = 0;
  #retry: number | undefined;

  constructor(url: URL) {
    this.#url = url;
  }

  signIn(token: string): void {
    this.signOut();
    this.#token = token;
    this.#become("connecting");
    void this.#open(token);
  }

  signOut(refusal?: CallError): void {
    const socket = this.#socket;
    this.#socket = this.#token = this.hello = undefined;
    this.refusal = refusal;
    this.#failures = 0;
    clearTimeout(this.#retry);
    socket?.close();
    this.#become("signed-out");
  }

  /** Cuts short the wait for the next attempt. */
  retryNow(): void {
    if (this.#token !== undefined && !this.#socket) void this.#open(this.#token);
  }

  /** Rejects with a `CallError`; at once while there is no connection. */
  call<T = unknown>(method: string, params: object = {}): Promise<T> {
    if (this.state !== "connected" || !this.#socket) return Promise.reject(disconnected());
    return this.#socket.request(method, params);
  }

  on<T = unknown>(event: string, listener: (payload: T) => void): Unsubscribe {
    return this.#events.on(({ name, payload }) => {
      if (name === event) listener(payload as T);
    });
  }

  /** A request to the host with the token, which goes to no other origin. */
  async fetch(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set("authorization", `Bearer ${this.#token}`);
    return fetch(hostUrl(path), { ...init, headers });
  }

  /** A POST that is ready to send. Unlike `fetch`, it tells how much of its body has gone. */
  openUpload(path: string): XMLHttpRequest {
    const request = new XMLHttpRequest();
    request.open("POST", hostUrl(path));
    request.setRequestHeader("authorization", `Bearer ${this.#token}`);
    return request;
  }

  can(scope: Scope): boolean {
    return hasScope((this.hello?.auth.scopes ?? []) as Scope[], scope);
  }

  async #open(token: string): Promise<void> {
    clearTimeout(this.#retry);
    const socket: Socket = new Socket(this.#url, {
      event: (name, payload) => this.#events.emit({ name, payload }),
      closed: () => this.#lost(socket),
    });
    this.#socket = socket;
    try {
      this.hello = await socket.connect(token);
    } catch (error) {
      const isFinal = error instanceof CallError && !error.retryable;
      if (isFinal && this.#token === token) this.signOut(error);
      return socket.close();
    }
    this.#failures = 0;
    this.#become("connected");
    this.connected.emit();
  }

  #lost(socket: Socket): void {
    if (socket !== this.#socket) return;
    this.#socket = undefined;
    const longest = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    // Spread out, so that a restarted host does not meet all its clients at once.
    this.#retry = window.setTimeout(() => this.retryNow(), longest * (0.5 + Math.random() / 2));
    this.#become("reconnecting");
  }

  #become(state: ConnectionState): void {
    this.state = state;
    this.changed.emit();
  }
}

function hostUrl(path: string): URL {
  const url = new URL(path, location.origin);
  if (url.origin !== location.origin) throw new TypeError(`${url.origin} is not the host.`);
  return url;
}
