import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import {
  hasScope,
  HoldfastError,
  isScope,
  MAIN_OWNER,
  type Registry,
  type Scope,
  SCOPES,
} from "@holdfast/registry-core";
import { invalidOption, invalidRequest, missingScope } from "../errors.js";
import type { GatewayAuth } from "../gateway-types.js";
import type { GatewayLimits } from "../limits.js";
import { trimmed } from "../registration.js";
import { Signer } from "./signer.js";
import { BadTokenThrottle } from "./throttle.js";

/** Random text of this length cannot be guessed at any rate. */
const UNGUESSABLE_LENGTH = 20;

const OWNER = /^[a-z0-9][a-z0-9._@-]{0,63}$/;

/** What a token stands for. */
export interface Holder {
  readonly scopes: readonly Scope[];
  readonly ownerId: string;
}

interface ListedToken extends Holder {
  readonly token: string;
}

interface Grant {
  /** Digests are all one length, so comparing them gives away nothing of a token's. */
  readonly digest: Buffer;
  readonly holder: Holder;
}

/** Turns a token into its scopes and its owner. */
export class Tokens {
  /** What it signs lapses when a token or its scopes change. */
  readonly signer: Signer;
  readonly #grants: readonly Grant[];
  /** Different wrong tokens, by address. */
  readonly #guesses: BadTokenThrottle;
  /** One wrong token sent again, by address and token: a stale client, which learns nothing new. */
  readonly #repeats: BadTokenThrottle;

  constructor(registry: Registry, limits: GatewayLimits, auth: GatewayAuth = {}) {
    const tokens = listTokens(auth);
    for (const { token } of tokens) registry.secrets.add(token);
    this.#grants = tokens.map(({ token, ...holder }) => ({
      digest: digestOf(token),
      holder: Object.freeze(holder),
    }));
    const credentials = tokens.map(({ token, scopes }) =>
      JSON.stringify([token, scopes.toSorted()]),
    );
    this.signer = new Signer(registry.clock, credentials.sort().join());
    this.#guesses = new BadTokenThrottle(registry.clock, limits);
    this.#repeats = new BadTokenThrottle(registry.clock, limits);
  }

  assertConfigured(): void {
    if (this.#grants.length > 0) return;
    throw invalidOption("auth.token", "is not set", "The gateway serves only with a token.");
  }

  holderOf(given: string | undefined, address = ""): Holder {
    const token = trimmed(given);
    if (token === "") throw refusal("No token was sent.", "AUTH_TOKEN_MISSING", "token_missing");

    const digest = digestOf(token);
    const [grant] = this.#grants.filter((known) => timingSafeEqual(known.digest, digest));
    if (grant && token.length >= UNGUESSABLE_LENGTH) return grant.holder;
    // A short token waits even if it is right: letting it through would tell a guesser so.
    assertMayTry(this.#guesses, address);
    if (grant) return grant.holder;

    const attempt = `${address} ${digest.toString("base64")}`;
    assertMayTry(this.#repeats, attempt);
    if (!this.#repeats.remembers(attempt)) this.#guesses.charge(address);
    this.#repeats.charge(attempt);
    throw refusal("The token is not this gateway's.", "AUTH_TOKEN_MISMATCH", "token_mismatch");
  }

  /** The holder of a request's bearer token. */
  authorize(req: IncomingMessage, needed?: Scope): Holder {
    const bearer = /^bearer\s(.*)$/i.exec(req.headers.authorization ?? "")?.[1];
    const holder = this.holderOf(bearer, req.socket.remoteAddress);
    if (needed && !hasScope(holder.scopes, needed)) throw missingScope(needed);
    return holder;
  }
}

function listTokens({ token, tokens = [] }: GatewayAuth): ListedToken[] {
  const all: ListedToken[] = [];
  const add = (field: string, given: string, scopes: readonly Scope[], owner?: string): void => {
    const token = trimmed(given);
    if (token === "") throw invalidOption(field, "is blank", "Set it to a long random string.");
    if (all.some((other) => other.token === token)) {
      throw invalidOption(field, "repeats another token", "Give each set of scopes its own.");
    }
    all.push({ token, scopes: Object.freeze([...scopes]), ownerId: owner ?? ownerOfItsOwn(token) });
  };

  if (token !== undefined) add("auth.token", token, SCOPES, MAIN_OWNER);
  for (const [index, scoped] of tokens.entries()) {
    if (!Array.isArray(scoped.scopes) || !scoped.scopes.every(isScope)) {
      const remedy = `Choose among ${SCOPES.join(", ")}.`;
      throw invalidOption(`auth.tokens.${index}.scopes`, "is not a list of scopes", remedy);
    }
    const owner = ownerNamed(scoped.owner, `auth.tokens.${index}.owner`);
    add(`auth.tokens.${index}.token`, scoped.token, scoped.scopes, owner);
  }
  return all;
}

function ownerNamed(given: string | undefined, field: string): string | undefined {
  if (given === undefined) return undefined;
  const owner = trimmed(given).toLowerCase();
  if (OWNER.test(owner)) return owner;
  const remedy = "Use up to 64 of a-z, 0-9 and . _ @ -, beginning with a letter or digit.";
  throw invalidOption(field, "is not an owner's name", remedy);
}

/** From the token and not its place in the list, so that no edit hands its things to another. */
function ownerOfItsOwn(token: string): string {
  return `token-${digestOf(`owner of ${token}`).toString("hex").slice(0, 16)}`;
}

function digestOf(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}

function refusal(problem: string, code: string, authReason: string): HoldfastError {
  return invalidRequest(`${problem} Send the value of gateway.auth.token.`, {
    code,
    authReason,
    canRetryWithDeviceToken: false,
    recommendedNextStep: "update_auth_credentials",
  });
}

function assertMayTry(throttle: BadTokenThrottle, key: string): void {
  const retryAfterMs = Math.ceil(throttle.waitMs(key));
  if (retryAfterMs === 0) return;
  throw new HoldfastError("AUTH_RATE_LIMITED", "Too many bad tokens came from this address.", {
    retryable: true,
    remedy: `Try again in ${retryAfterMs} ms.`,
    details: { retryAfterMs },
  });
}
