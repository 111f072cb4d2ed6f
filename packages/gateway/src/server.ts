import { randomUUID } from "node:crypto";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { type AddressInfo, isIP } from "node:net";
import type { Duplex } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type Deferred,
  deferred,
  type HoldfastError,
  type ReadPass,
  type Registry,
  type Scope,
  type Unsubscribe,
  type Viewer,
} from "@holdfast/registry-core";
import { Sites } from "./access/sites.js";
import type { Signer } from "./access/signer.js";
import { type SurfacePass, Surfaces } from "./access/surfaces.js";
import { Tokens } from "./access/tokens.js";
import type { Dispatcher } from "./calls/dispatcher.js";
import { invalidRequest, shuttingDown, stillStarting } from "./errors.js";
import { Exchanges } from "./exchanges.js";
import type { GatewayOptions, HelloFields, Listening, ListenOptions } from "./gateway-types.js";
import { serveEndpoint } from "./http/endpoints.js";
import { serveHostRoute } from "./http/host-routes.js";
import { closeServer, hostToBind, listenOn } from "./http/listen.js";
import { mountOn } from "./http/mount.js";
import { failRequest, guardSocket, refuseRequest, refuseUpgrade } from "./http/replies.js";
import type { GatewayLimits } from "./limits.js";
import { canonicalPath, isAtOrBelow, type Paths, SURFACE_PATH } from "./paths.js";
import { serveRoutes } from "./routes/chain.js";
import { RequestVisit } from "./routes/request-visit.js";
import { UpgradeVisit } from "./routes/upgrade-visit.js";
import type { Visit } from "./routes/visit.js";
import type { Serving } from "./serving.js";
import { SocketServer } from "./socket/socket-server.js";

type RestHandler = (req: IncomingMessage, res: ServerResponse) => boolean;

export interface ServerParts {
  readonly registry: Registry;
  readonly options: GatewayOptions;
  readonly limits: GatewayLimits;
  readonly paths: Paths;
  readonly dispatcher: Dispatcher;
}

/** Takes each request to the endpoint, socket or plugin route that it is for. */
export class GatewayServer {
  readonly listening: Deferred<AddressInfo> = deferred();
  readonly #serving: Serving;
  readonly #paths: Paths;
  readonly #sockets: SocketServer;
  readonly #ownServers: Server[] = [];
  readonly #rest = new Set<RestHandler>();
  readonly #mounts = new Map<Server, Unsubscribe>();

  constructor({ registry, options, limits, paths, dispatcher }: ServerParts) {
    this.#paths = paths;
    this.#serving = {
      registry,
      limits,
      dispatcher,
      version: options.version ?? "0.0.0",
      bootId: randomUUID(),
      startedAt: registry.clock.elapsed(),
      tokens: new Tokens(registry, limits, options.auth),
      surfaces: new Surfaces(registry, limits),
      readPasses: new Set(),
      sites: new Sites(options),
      exchanges: new Exchanges(registry.clock),
      helloFields: new Set(),
      checkReady: options.checkReady,
      phase: options.startReady === false ? "starting" : "ready",
    };
    this.#sockets = new SocketServer(this.#serving);
  }

  get signer(): Signer {
    return this.#serving.tokens.signer;
  }

  authorize(req: IncomingMessage, scope?: Scope): Viewer {
    return this.#serving.tokens.authorize(req, scope);
  }

  surfaceUrls(connId: string | undefined): Record<string, string> {
    return this.#serving.surfaces.urlsOf(connId);
  }

  acceptPass(pass: ReadPass): Unsubscribe {
    this.#serving.readPasses.add(pass);
    return () => void this.#serving.readPasses.delete(pass);
  }

  markReady(): void {
    if (this.#serving.phase === "starting") this.#serving.phase = "ready";
  }

  extendHello(fields: HelloFields): Unsubscribe {
    this.#serving.helloFields.add(fields);
    return () => void this.#serving.helloFields.delete(fields);
  }

  serveRest(handler: RestHandler): Unsubscribe {
    this.#rest.add(handler);
    return () => void this.#rest.delete(handler);
  }

  async listen({ port, bind }: ListenOptions): Promise<Listening> {
    // `import` would read every export, and from Node 22 on one of them loads all of undici.
    const { createServer } = process.getBuiltinModule("node:http");
    const server = createServer((_req, res) => this.#refuseUnclaimed(res));
    const host = hostToBind(bind);
    this.mount(server);
    const listening = await listenOn(server, port, host);
    if (this.#serving.phase === "stopped") {
      await closeServer(server);
      throw shuttingDown();
    }
    // As when it has run out of file descriptors: the connections that it has go on.
    server.on("error", ({ message }) => this.#serving.registry.logger.error(`Gateway: ${message}`));
    if (!isIP(host)) this.#serving.sites.allowHost(host);
    this.#ownServers.push(server);
    return listening;
  }

  mount(server: Server): void {
    if (this.#serving.phase === "stopped") throw shuttingDown();
    this.#serving.tokens.assertConfigured();
    // Read now, so that a clash among them fails the start and not a call.
    this.#serving.dispatcher.operations.all();
    if (this.#mounts.has(server)) return;
    const unmount = mountOn(server, this);
    const noteAddress = (): void => {
      const address = server.address();
      if (address && typeof address === "object") this.listening.resolve(address);
    };
    noteAddress();
    server.once("listening", noteAddress);
    this.#mounts.set(server, () => {
      server.off("listening", noteAddress);
      unmount();
    });
  }

  handleRequest(req: IncomingMessage, res: ServerResponse, next?: () => void): void {
    const pass = next ?? ((): void => this.#refuseUnclaimed(res));
    const path = this.#pathOf(req);
    if (path === undefined) return pass();
    if (this.#paths.isEndpoint(path)) return void serveEndpoint(this.#serving, path, req, res);
    const hostRoute = this.#paths.hostRouteAt(path);
    if (hostRoute && !hostRoute.yieldsToPlugins) {
      return void serveHostRoute(this.#serving, hostRoute, req, res);
    }
    this.#visitRoutes(path, new RequestVisit(this.#serving, req, res), () => {
      if (hostRoute) void serveHostRoute(this.#serving, hostRoute, req, res);
      else if (!this.#offerToRest(req, res)) pass();
    });
  }

  handleUpgrade(req: IncomingMessage, socket: Duplex, head: Buffer, next?: () => void): void {
    const { secrets } = this.#serving.registry;
    const pass = next ?? ((): void => refuseUpgrade(socket, this.#unclaimed(), secrets));
    const path = this.#pathOf(req);
    if (path === undefined) return pass();
    if (path === this.#paths.socket && req.headers.upgrade?.toLowerCase() === "websocket") {
      return void this.#sockets.accept(req, socket, head);
    }
    // Another replica may have to be asked before the visit begins.
    if (isAtOrBelow(path, SURFACE_PATH)) guardSocket(socket);
    this.#visitRoutes(path, new UpgradeVisit(this.#serving, req, socket, head), pass);
  }

  async stop(): Promise<void> {
    this.#serving.phase = "stopped";
    await this.#serving.exchanges.closeAll();
    // Calls that were cut off are answered first.
    await nextTurn();
    for (const unmount of this.#mounts.values()) unmount();
    this.#mounts.clear();
    await Promise.all(this.#ownServers.splice(0).map(closeServer));
  }

  /** `undefined` for a path that is not the gateway's to answer. */
  #pathOf({ url }: IncomingMessage): string | undefined {
    this.#serving.tokens.assertConfigured();
    if (!url?.startsWith("/")) return undefined;
    const path = canonicalPath(url);
    return this.#paths.isReserved(path) ? undefined : path;
  }

  #visitRoutes(path: string, visit: Visit, pass: () => void): void {
    if (!isAtOrBelow(path, SURFACE_PATH)) return serveRoutes(this.#serving, path, visit, pass);
    let redeemed: SurfacePass | Promise<SurfacePass>;
    try {
      redeemed = this.#serving.surfaces.redeem(visit.req);
    } catch (error) {
      return visit.fail(error);
    }
    if (redeemed instanceof Promise) void this.#visitOnceVouchedFor(visit, redeemed);
    else this.#visitSurface(visit, redeemed);
  }

  async #visitOnceVouchedFor(visit: Visit, vouched: Promise<SurfacePass>): Promise<void> {
    const { socket } = visit.req;
    try {
      const surfacePass = await vouched;
      // Nothing followed the connection meanwhile, so its close would be waited for in vain.
      if (socket.destroyed || socket.readableEnded) socket.destroy();
      else this.#visitSurface(visit, surfacePass);
    } catch (error) {
      visit.fail(error);
    }
  }

  #visitSurface(visit: Visit, surfacePass: SurfacePass): void {
    visit.surfacePass = surfacePass;
    // It leads to plugins' routes only, never to the host's paths or the embedding server.
    const inner = canonicalPath(visit.req.url ?? "");
    const refuse = (): void => visit.fail(this.#unclaimed());
    if (this.#paths.isOpenToPlugins(inner)) serveRoutes(this.#serving, inner, visit, refuse);
    else refuse();
  }

  #offerToRest(req: IncomingMessage, res: ServerResponse): boolean {
    // While plugins load, the path may yet turn out to be a route's.
    if (this.#rest.size === 0 || this.#serving.phase !== "ready") return false;
    if (this.#objectionToHost(req)) return false;
    try {
      return [...this.#rest].some((handler) => handler(req, res));
    } catch (error) {
      failRequest(res, error, this.#serving.registry.secrets);
      return true;
    }
  }

  #refuseUnclaimed(res: ServerResponse): void {
    const error = this.#objectionToHost(res.req) ?? this.#unclaimed();
    refuseRequest(res, error, this.#serving.registry.secrets);
  }

  #objectionToHost(req: IncomingMessage): unknown {
    try {
      this.#serving.sites.checkHost(req);
      return undefined;
    } catch (foreignHost) {
      return foreignHost;
    }
  }

  #unclaimed(): HoldfastError {
    // The plugin that serves it may be yet to load, and a webhook is not sent again after a 404.
    if (this.#serving.phase === "starting") return stillStarting();
    if (this.#serving.phase === "stopped") return shuttingDown();
    return invalidRequest("Nothing is served at this path.", { code: "NOT_FOUND" });
  }
}
