import { createHash, randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import {
  hasScope,
  HoldfastError,
  type Registry,
  type Replicas,
  replicasPort,
  type Scope,
} from "@holdfast/registry-core";
import { invalidRequest } from "../errors.js";
import type { GatewayLimits } from "../limits.js";
import { SURFACE_PATH } from "../paths.js";
import { type Route, routeSlot } from "../routes/registration.js";

const SURFACE_URL = new RegExp(`^${SURFACE_PATH}/([\\w-]+)(?:/|(?=\\?|$))(.*)$`);
const RANDOM_BYTES = 24;
const RANDOM_LENGTH = (RANDOM_BYTES * 4) / 3;
const STANDING = "gateway.surface";

/** What the replica that has the connection knows of a token. */
type Standing = { surface: string; scopes: Scope[]; silentMs: number };

interface Holder {
  readonly origin: string;
  readonly scopes: readonly Scope[];
  /** By surface. */
  readonly tokens: Map<string, string>;
  /** By the clock's `elapsed`. */
  heardAt: number;
}

/** What a surface URL is good for. */
export interface SurfacePass {
  /** Throws for a lapsed pass. Gives the scopes that it has on the route, if it is for that one. */
  scopesOn(route: Route): readonly Scope[] | undefined;
}

/** The URLs that stand in for a connection's credentials on the routes of one surface. */
export class Surfaces {
  readonly #registry: Registry;
  readonly #limits: GatewayLimits;
  readonly #replicas: Replicas | undefined;
  readonly #holders = new Map<string, Holder>();
  readonly #issued = new Map<string, { holder: Holder; surface: string }>();

  constructor(registry: Registry, limits: GatewayLimits) {
    this.#registry = registry;
    this.#limits = limits;
    this.#replicas = registry.findPort(replicasPort);
    this.#replicas?.answer(STANDING, (digest) => this.#standingOf(digest as string));
  }

  open(connId: string, origin: string, scopes: readonly Scope[]): void {
    if (!hasScope(scopes, "operator.read")) return;
    this.#holders.set(connId, { origin, scopes, tokens: new Map(), heardAt: 0 });
  }

  close(connId: string): void {
    for (const token of this.#holders.get(connId)?.tokens.values() ?? []) {
      this.#issued.delete(digestOf(token));
    }
    this.#holders.delete(connId);
  }

  hasUrls(connId: string): boolean {
    return Boolean(this.#holders.get(connId)?.tokens.size);
  }

  /** The client is still there. */
  renew(connId: string): void {
    const holder = this.#holders.get(connId);
    if (holder) holder.heardAt = this.#registry.clock.elapsed();
  }

  /** A connection keeps each URL for its whole life, so documents that embed one stay whole. */
  urlsOf(connId = ""): Record<string, string> {
    const holder = this.#holders.get(connId);
    if (!holder) return {};
    this.renew(connId);
    const { entries } = this.#registry.view(routeSlot);
    const surfaces = entries.flatMap(({ value }) => value.capability?.surface ?? []);
    return Object.fromEntries(surfaces.map((name) => [name, this.#urlOf(holder, name)]));
  }

  /**
   * Takes the token out of the request's URL, so that a route sees its own path. It gives a promise
   * only for a URL whose connection is another replica's.
   */
  redeem(req: IncomingMessage): SurfacePass | Promise<SurfacePass> {
    const [, token = "", rest] = SURFACE_URL.exec(req.url ?? "") ?? [];
    const digest = digestOf(token);
    const issuer = token.slice(RANDOM_LENGTH);
    const replicas = this.#replicas;
    const isOthers = replicas !== undefined && issuer !== "" && issuer !== replicas.id;
    if (!isOthers && !this.#issued.has(digest)) throw lapsed();
    req.url = `/${rest}`;

    if (!isOthers) return this.#passFor(() => this.#standingOf(digest));
    return askIssuer(replicas, issuer, digest).then((standing) => this.#passFor(() => standing));
  }

  #standingOf(digest: string): Standing | null {
    const issued = this.#issued.get(digest);
    if (!issued) return null;
    const { holder, surface } = issued;
    const silentMs = this.#registry.clock.elapsed() - holder.heardAt;
    return { surface, scopes: [...holder.scopes], silentMs };
  }

  #passFor(currentStanding: () => Standing | null): SurfacePass {
    return {
      scopesOn: ({ capability }) => {
        const standing = currentStanding();
        if (!standing) throw lapsed();
        if (capability?.surface !== standing.surface) return undefined;
        // A client is asked for a sign of life once a tick, and needs time to give it.
        const ttlMs = Math.max(capability.ttlMs, 2 * this.#limits.tickIntervalMs);
        if (standing.silentMs > ttlMs) throw lapsed();
        return standing.scopes;
      },
    };
  }

  #urlOf(holder: Holder, surface: string): string {
    const token = holder.tokens.get(surface) ?? this.#newToken();
    holder.tokens.set(surface, token);
    this.#issued.set(digestOf(token), { holder, surface });
    return `${holder.origin}${SURFACE_PATH}/${token}`;
  }

  /** It ends with the id of the replica that can vouch for it. */
  #newToken(): string {
    return randomBytes(RANDOM_BYTES).toString("base64url") + (this.#replicas?.id ?? "");
  }
}

/** Asked for every request, so that a URL ends everywhere as soon as its connection does. */
async function askIssuer(replicas: Replicas, issuer: string, digest: string): Promise<Standing> {
  const [reply] = await replicas.ask(STANDING, digest, { to: issuer });
  if (reply?.ok && reply.value) return reply.value as Standing;
  if (reply?.ok || !(await replicas.others()).includes(issuer)) throw lapsed();
  const problem = "The replica that has this surface URL's connection did not answer.";
  throw new HoldfastError("REPLICA_SILENT", problem, { retryable: true });
}

/** Tokens are looked up by digest, so that none is written to the store. */
function digestOf(token: string): string {
  return createHash("sha256").update(token).digest("base64url");
}

function lapsed(): Error {
  const problem = "This surface URL is unknown, or its connection has ended.";
  return invalidRequest(problem, { code: "AUTH_TOKEN_MISMATCH" });
}
