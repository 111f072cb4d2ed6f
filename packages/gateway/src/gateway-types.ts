import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import type { Caller, Scope, Unsubscribe } from "@holdfast/registry-core";
import type { GatewayLimits } from "./limits.js";
import type { GatewayClient } from "./plugin.js";

export interface ScopedToken {
  token: string;
  scopes: readonly Scope[];
  /** Whose files and other things it reaches. By default, an owner that no other token has. */
  owner?: string | undefined;
}

export interface GatewayAuth {
  /** Has every scope. */
  token?: string | undefined;
  tokens?: readonly ScopedToken[] | undefined;
}

export interface GatewayOptions {
  /** Serving needs at least one token. */
  auth?: GatewayAuth | undefined;
  stateDir?: string | undefined;
  workspaceDir?: string | undefined;
  /** The host's version, for the hello and the OpenAPI document. */
  version?: string | undefined;
  /** The names the server is reached by, besides loopback and its own address. */
  allowedHosts?: readonly string[] | undefined;
  /** The other sites whose pages may open a WebSocket. */
  allowedOrigins?: readonly string[] | undefined;
  /** Your server's own paths. Neither the gateway nor a plugin answers them or what is below. */
  reservedPaths?: readonly string[] | undefined;
  /** Where WebSocket clients connect: `/` by default. */
  socketPath?: string | undefined;
  /** `false` turns clients away as "still starting" until `markReady()`. */
  startReady?: boolean | undefined;
  /** Asked at each `/readyz`, which fails with what it throws. That is shown to anyone. */
  checkReady?: (() => Promise<void>) | undefined;
  limits?: Partial<GatewayLimits> | undefined;
}

export interface ListenOptions {
  /** 0 picks a free one. */
  port: number;
  /** `loopback` (the default), `lan` for every IPv4 interface, or an address. */
  bind?: string | undefined;
}

export interface Listening {
  /** Such as `http://127.0.0.1:8080`. */
  url: string;
  port: number;
}

export interface GatewayCallOptions {
  /** `operator.admin` by default. */
  scopes?: readonly Scope[] | undefined;
  /** By default the main owner, or none if `scopes` is given. */
  ownerId?: string | undefined;
  signal?: AbortSignal | undefined;
  /** Marks a call made by running work, which a handover must let through. */
  caller?: Caller | undefined;
}

export type HelloFields = (client: GatewayClient) => Record<string, unknown>;

export interface Gateway {
  /** Starts a server of the gateway's own, which ends when the registry closes. */
  readonly listen: (options: ListenOptions) => Promise<Listening>;
  /** Serves on your server, whose listeners get every other request. It stays yours to close. */
  readonly mount: (server: Server) => void;
  /** Middleware, for use in place of `mount`. Without `next`, other paths get 404. */
  readonly handleRequest: (req: IncomingMessage, res: ServerResponse, next?: () => void) => void;
  readonly handleUpgrade: (
    req: IncomingMessage,
    socket: Duplex,
    head: Buffer,
    next?: () => void,
  ) => void;
  readonly markReady: () => void;
  /** Gives the payload, or rejects with a `HoldfastError` that says what a client would be told. */
  readonly call: (
    method: string,
    params?: unknown,
    options?: GatewayCallOptions,
  ) => Promise<unknown>;
  /** Adds top-level fields to the hello of each client that connects from now on. */
  readonly extendHello: (fields: HelloFields) => Unsubscribe;
}
