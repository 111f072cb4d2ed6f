import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Caller, Generation } from "../lifetime/types.js";
import type { Unsubscribe } from "../listeners.js";
import type { Scope } from "../scopes.js";
import { definePort, type Port } from "./port.js";

/** The owner of the gateway's main token, whatever that token is. */
export const MAIN_OWNER = "main";

/** Who is asking. Without `connId`, the call came over HTTP or from within the process. */
export interface Viewer {
  readonly scopes: readonly Scope[];
  readonly connId?: string | undefined;
  /** Whose token was sent. Absent without one. */
  readonly ownerId?: string | undefined;
}

export interface MethodInfo {
  readonly name: string;
  /** Absent for a contract's operation. */
  readonly pluginId?: string | undefined;
  readonly scope: Scope;
  readonly advertised: boolean;
  readonly controlPlaneWrite: boolean;
}

export interface RouteInfo {
  readonly pluginId: string;
  readonly path: string;
  readonly match: "exact" | "prefix";
  readonly auth: "gateway" | "plugin";
}

/** A route of a contract's own. It comes before plugins' routes, and no plugin may take its path. */
export interface HostRoute {
  /** The route has this path and all below it. */
  readonly path: string;
  /** Asks for a bearer token with this scope. Without it, anyone reaches the handler. */
  readonly scope?: Scope | undefined;
  /** Leaves the path open to plugins, whose routes then come first. */
  readonly yieldsToPlugins?: boolean | undefined;
  /** Takes the place of `maxPayload` as the largest `Content-Length` that reaches the handler. */
  readonly maxBodyBytes?: number | undefined;
  /** A thrown `HoldfastError` becomes the reply. `viewer` has no scopes on an open route. */
  handler(req: IncomingMessage, res: ServerResponse, viewer: Viewer): unknown;
}

/** Opens `auth: "gateway"` routes to `GET` and `HEAD` requests that have no bearer token. */
export interface ReadPass {
  /** Asked of each route that matches. The request is offered only to those that admit it. */
  admits(req: IncomingMessage, route: RouteInfo): boolean;
  /** Sees each admitted request to such a route first, and gives `true` if it has answered. */
  intercept?(req: IncomingMessage, res: ServerResponse): boolean;
}

/** What other contracts need of a gateway. */
export interface GatewayPort {
  readonly method: (name: string) => MethodInfo | undefined;
  /** One generation's own method, even before that generation is published. */
  readonly methodOf: (generation: Generation, name: string) => MethodInfo | undefined;
  /** Resolves once a server that the gateway is on listens on a TCP port, which may be never. */
  readonly listening: Promise<AddressInfo>;
  /** Those that are advertised. */
  readonly methods: () => readonly MethodInfo[];
  /**
   * Gives the payload, or rejects with a `HoldfastError` that says what a client would be told.
   * That has a `cause` unless the method itself answered with the error.
   */
  readonly call: (
    method: string,
    params?: unknown,
    options?: {
      scopes?: readonly Scope[] | undefined;
      /** By default the main owner, or none if `scopes` is given. */
      ownerId?: string | undefined;
      signal?: AbortSignal | undefined;
      caller?: Caller | undefined;
    },
  ) => Promise<unknown>;
  /** The plugin routes that match a path, in the order in which they are tried. */
  readonly routesAt: (path: string) => readonly RouteInfo[];
  /** The path is the gateway's, a contract's or the embedding server's, and so no plugin's. */
  readonly isHostPath: (path: string) => boolean;
  readonly acceptPass: (pass: ReadPass) => Unsubscribe;
  /** For an open route: whose bearer token a request has. It throws as a route with `scope` does. */
  readonly authorize: (req: IncomingMessage, scope?: Scope) => Viewer;
  readonly serve: (route: HostRoute) => Unsubscribe;
  /** Offered each request that nothing else took. It gives `false` to leave it unanswered. */
  readonly serveRest: (
    handler: (req: IncomingMessage, res: ServerResponse) => boolean,
  ) => Unsubscribe;
  /** Adds top-level fields to the hello of each client that connects from now on. */
  readonly addToHello: (fields: (viewer: Viewer) => Record<string, unknown>) => Unsubscribe;
  /** For each plugin surface, the URL that stands in for this connection's credentials. */
  readonly surfaceUrls: (viewer: Viewer) => Readonly<Record<string, string>>;
  /** Gives URL-safe text that anyone can read, and that no one can forge. `claims` is JSON. */
  readonly sign: (purpose: string, claims: object, ttlMs: number) => string;
  /** The claims, unless the text has expired or was signed for another purpose or other tokens. */
  readonly verify: (purpose: string, text: string) => Record<string, unknown> | undefined;
}

export const gatewayPort: Port<GatewayPort> = definePort("gateway");
