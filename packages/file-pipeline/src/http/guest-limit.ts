import { isIPv6 } from "node:net";
import { type Clock, HoldfastError } from "@holdfast/registry-core";
import { LRUCache } from "lru-cache";

const MINUTE_MS = 60_000;
const MOST_ADDRESSES = 10_000;

/** Allows each address a minute's uploads at once, and after that spaces them evenly. */
export class GuestLimit {
  /** When each address will have its whole allowance again. */
  readonly #restoredAt = new LRUCache<string, number>({ max: MOST_ADDRESSES });
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  charge(address: string, perMinute: number): void {
    const [key, now] = [networkOf(address), this.#clock.elapsed()];
    const owedMs = Math.max((this.#restoredAt.get(key) ?? now) - now, 0) + MINUTE_MS / perMinute;
    const retryAfterMs = Math.round(owedMs - MINUTE_MS);
    if (retryAfterMs <= 0) return void this.#restoredAt.set(key, now + owedMs);
    throw new HoldfastError("RATE_LIMITED", `Guests may upload ${perMinute} files a minute.`, {
      retryable: true,
      remedy: `Try again in ${Math.ceil(retryAfterMs / 1000)} s, or send a token.`,
      details: { retryAfterMs },
    });
  }
}

/** One IPv6 client has a whole /64 to choose from. */
export function networkOf(address: string): string {
  if (!isIPv6(address) || address.includes(".")) return address;
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  const zeros = Array<string>(8 - head.length - tail.length).fill("0");
  return [...head, ...zeros, ...tail].slice(0, 4).join(":");
}
