import type { IncomingMessage } from "node:http";
import { isIPv4, isIPv6 } from "node:net";
import { HoldfastError } from "@holdfast/registry-core";
import { invalidOption } from "../errors.js";
import type { GatewayOptions } from "../gateway-types.js";

/** The origin of a sandboxed page. */
const OPAQUE = "null";

/** Keeps the pages of other sites from reaching the gateway through a visitor's browser. */
export class Sites {
  readonly #hosts = new Set(["localhost", "[::1]"]);
  readonly #origins = new Set<string>();

  constructor({ allowedHosts = [], allowedOrigins = [] }: GatewayOptions) {
    for (const host of allowedHosts) this.allowHost(host);
    for (const origin of allowedOrigins) this.#origins.add(parseAllowedOrigin(origin));
  }

  /** Takes a name or an address, with or without a scheme and a port. */
  allowHost(given: string): void {
    const name = hostnameOf(given.trim().replace(/^\w+:\/\//, ""));
    if (!name || name.includes("*")) {
      const remedy = "List each name in full, such as gateway.example.com.";
      throw invalidOption("allowedHosts", `has "${given}", which is not a host name`, remedy);
    }
    this.#hosts.add(name);
  }

  /** A name that is not ours may be an attacker's, pointed at this machine. */
  checkHost({ headers, socket }: IncomingMessage): void {
    const name = hostnameOf(headers.host ?? "");
    if (name && (this.#hosts.has(name) || (isIPv4(name) && name.startsWith("127.")))) return;
    const ownAddress = socket.localAddress?.replace(/^::ffff:/, "");
    if (name && ownAddress && name === hostnameOf(ownAddress)) return;
    throw refusal("Host", "HOST_NOT_ALLOWED", "allowedHosts");
  }

  /** Only browsers send an origin, and they let any page open a WebSocket to any server. */
  checkOrigin(req: IncomingMessage): void {
    const { origin, host } = req.headers;
    if (origin === undefined || this.#origins.has(origin)) return;
    const page = URL.parse(origin);
    const isAt = (ours: string | undefined): boolean =>
      page?.host === URL.parse(`${page?.protocol}//${ours}`)?.host;
    if (page?.host && (isAt(host) || isAt(this.#publicHost(req)))) return;
    throw refusal("Origin", "ORIGIN_NOT_ALLOWED", "allowedOrigins");
  }

  /** The gateway's origin as a client reaches it, which may be through a proxy. */
  originOf(req: IncomingMessage): string {
    const host = this.#publicHost(req);
    const isSecure =
      "encrypted" in req.socket ||
      forwarded(req, "proto") === "https" ||
      req.headers.origin === `https://${host}`;
    return new URL(`${isSecure ? "https" : "http"}://${host}`).origin;
  }

  /** A proxy may send its own `Host`. The one that it was asked for counts if it is allowed. */
  #publicHost(req: IncomingMessage): string | undefined {
    const asked = forwarded(req, "host");
    return asked && this.#hosts.has(hostnameOf(asked) ?? "") ? asked : req.headers.host;
  }
}

/** An address as it is written in a URL. */
export function urlHost(address: string): string {
  // The first `isIPv6` compiles a large pattern, and every IPv6 address has two colons.
  return /:.*:/.test(address) && isIPv6(address) ? `[${address}]` : address;
}

/** Each proxy of a chain adds its own value, and the first is the client's. */
function forwarded({ headers }: IncomingMessage, what: "host" | "proto"): string | undefined {
  const [first] = String(headers[`x-forwarded-${what}`] ?? "").split(",", 1);
  return first?.trim().toLowerCase();
}

function hostnameOf(authority: string): string | undefined {
  return URL.parse(`http://${urlHost(authority)}`)?.hostname.replace(/\.$/, "");
}

function parseAllowedOrigin(given: string): string {
  if (given.trim() === OPAQUE) return OPAQUE;
  const url = URL.parse(given);
  if (url?.host && !url.host.includes("*")) return `${url.protocol}//${url.host}`;
  const remedy = "Write each in full with its scheme, such as https://app.example.com.";
  throw invalidOption("allowedOrigins", `has "${given}", which is not an origin`, remedy);
}

function refusal(header: string, code: string, setting: string): HoldfastError {
  return new HoldfastError("FORBIDDEN", `The request's ${header} is not this gateway's.`, {
    remedy: `If it is yours, add it to gateway.${setting}.`,
    details: { code },
  });
}
