import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import {
  type ContractToken,
  contractToken,
  type HostConfig,
  type Logger,
  type Scope,
} from "@holdfast/registry-core";

/** A failure as clients see it. */
export interface GatewayError {
  /** Usually `INVALID_REQUEST` or `UNAVAILABLE`. */
  code: string;
  message: string;
  details?: unknown;
  retryable?: boolean;
  retryAfterMs?: number;
}

/** A caller that came over the network. It never carries its token. */
export interface GatewayClient {
  /** Absent for a call over HTTP. */
  readonly connId?: string;
  /** Whose token the client sent. */
  readonly ownerId?: string;
  readonly connect: {
    /** What a WebSocket client says of itself. Nothing verifies it. */
    readonly client?: { id: string; version: string; platform: string; mode: string };
    readonly role: "operator";
    /** The scopes that were granted. */
    readonly scopes: readonly Scope[];
  };
}

export interface MethodRequest {
  readonly id: string;
  readonly method: string;
  readonly params: Record<string, unknown>;
}

export interface MethodCall {
  /** As the caller sent them, unchecked. */
  readonly params: Record<string, unknown>;
  /** Only the first answer counts. It may come after the handler has returned. */
  readonly respond: (ok: boolean, payload?: unknown, error?: GatewayError) => void;
  readonly req: MethodRequest;
  /** `null` for a call from the host's own process. */
  readonly client: GatewayClient | null;
  readonly context: { readonly getRuntimeConfig: () => HostConfig };
  /** Aborts when the caller leaves or the deadline passes. */
  readonly signal: AbortSignal;
}

/** Answers with `respond`, or by returning anything but `undefined`. */
export type MethodHandler = (call: MethodCall) => unknown;

export interface MethodOptions {
  /** `operator.admin` by default. */
  scope?: Scope;
  /** `false` leaves the method out of the hello and the OpenAPI document. */
  advertise?: boolean;
  /** The method changes the host itself, so nothing that only reads may be built on it. */
  controlPlaneWrite?: boolean;
}

/** A handler that gives exactly `false` passes the request to the next matching route. */
export interface HttpRoute {
  path: string;
  /** `gateway` asks for a bearer token. With `plugin`, anyone reaches the handler. */
  auth: "gateway" | "plugin";
  /** `exact` by default. A prefix matches whole segments. */
  match?: "exact" | "prefix";
  /**
   * Gives each connection a URL for this route that needs no token, so that a sandboxed page can
   * load from it. The route is then protected as with `auth: "gateway"`, whatever `auth` says.
   */
  nodeCapability?: {
    surface: string;
    /** How long the URL outlives a client that has gone silent: 10 minutes by default. */
    ttlMs?: number;
  };
  handler(req: IncomingMessage, res: ServerResponse): unknown;
  handleUpgrade?(req: IncomingMessage, socket: Duplex, head: Buffer): unknown;
}

export type EventScope = "operator.read" | "operator.write" | "operator.admin";

export interface GatewayEvents {
  /**
   * Sends `plugin.<pluginId>.<name>` to every client with the scope. Once the service has stopped
   * it sends nothing and gives `false`.
   */
  readonly emit: (name: string, payload: unknown, options: { scope: EventScope }) => boolean;
}

export interface ServiceContext {
  /** The host's config at this start. */
  readonly config: HostConfig;
  /** Shared by all plugins. Reading it throws in a host that has none. */
  readonly stateDir: string;
  readonly workspaceDir: string | undefined;
  readonly logger: Logger;
  readonly gatewayEvents: GatewayEvents;
}

/** Something that runs while the plugin serves. It may own a port or a lock. */
export interface PluginService {
  /** Unique among all plugins. */
  id: string;
  start(context: ServiceContext): unknown;
  stop?(context: ServiceContext): unknown;
  /** Dotted paths in the host's config. A change under one restarts the service. */
  reload?: { configPrefixes: readonly string[] };
}

export interface GatewayApi {
  readonly registerGatewayMethod: (
    name: string,
    handler: MethodHandler,
    options?: MethodOptions,
  ) => void;
  readonly registerHttpRoute: (route: HttpRoute) => void;
  readonly registerService: (service: PluginService) => void;
}

export const gateway: ContractToken<GatewayApi> = contractToken("gateway");
