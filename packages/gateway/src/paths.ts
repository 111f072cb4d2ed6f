import type { HostRoute, Unsubscribe } from "@holdfast/registry-core";
import type { GatewayOptions } from "./gateway-types.js";

export const RPC_PATH = "/rpc";
export const HEALTH_PATH = "/healthz";
export const READY_PATH = "/readyz";
export const OPENAPI_PATH = "/openapi.json";
export const SURFACE_PATH = "/__openclaw__/cap";

/** One spelling for each path: decoded, with no query, dot segment or trailing slash. */
export function canonicalPath(target: string): string {
  const rooted = target.startsWith("/") ? target : `/${target}`;
  const { pathname } = new URL(`http://gateway${rooted}`);
  return `/${pathname.split("/").filter(Boolean).map(decodeSegment).join("/")}`;
}

/** One at a time, so that a bad escape further down does not hide whose path it is. */
function decodeSegment(segment: string): string {
  if (!segment.includes("%")) return segment;
  try {
    return decodeURI(segment);
  } catch {
    return segment;
  }
}

export function isAtOrBelow(path: string, root: string): boolean {
  return path === root || path.startsWith(`${root}/`);
}

/** Says whose a path is. Every path it is asked about is canonical. */
export class Paths {
  readonly socket: string;
  readonly #reserved: readonly string[];
  #hostRoutes: readonly HostRoute[] = [];

  constructor({ socketPath = "/", reservedPaths = [] }: GatewayOptions) {
    this.socket = canonicalPath(socketPath);
    this.#reserved = reservedPaths.map(canonicalPath);
  }

  /** It belongs to the server that the gateway is mounted on. */
  isReserved(path: string): boolean {
    return this.#reserved.some((root) => isAtOrBelow(path, root));
  }

  isEndpoint(path: string): boolean {
    return isAtOrBelow(path, RPC_PATH) || [HEALTH_PATH, READY_PATH, OPENAPI_PATH].includes(path);
  }

  addHostRoute(given: HostRoute): Unsubscribe {
    const route: HostRoute = {
      path: canonicalPath(given.path),
      scope: given.scope,
      maxBodyBytes: given.maxBodyBytes,
      yieldsToPlugins: given.yieldsToPlugins,
      handler: (req, res, viewer) => given.handler(req, res, viewer),
    };
    this.#hostRoutes = [...this.#hostRoutes, route].sort((a, b) => b.path.length - a.path.length);
    return () => void (this.#hostRoutes = this.#hostRoutes.filter((other) => other !== route));
  }

  hostRouteAt(path: string): HostRoute | undefined {
    return this.#hostRoutes.find((route) => isAtOrBelow(path, route.path));
  }

  isOpenToPlugins(path: string): boolean {
    const hostRoute = this.hostRouteAt(path);
    if ((hostRoute && !hostRoute.yieldsToPlugins) || isAtOrBelow(path, SURFACE_PATH)) return false;
    return path !== "/" && path !== this.socket && !this.isEndpoint(path) && !this.isReserved(path);
  }
}
