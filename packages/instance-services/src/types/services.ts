import type { Json } from "@holdfast/registry-core";
/** @ts-ignore An optional peer: without it, this is `any`. */
import type sharp from "sharp";

export type Config = Record<string, Json>;

export type Sharp = typeof sharp;

export interface Versioned {
  value: Config;
  /** Starts at 1 and rises by 1 with each update. */
  version: number;
}

/** What is kept for one instance, or for one plugin, across restarts. */
export interface StoredServices {
  /** Writes one line with the instance's id. It is masked, then cut to 120 characters. */
  log(event: string): void;
  /** Gives the latest stored value, so read credentials when they are needed. */
  readSecrets(): Promise<Versioned>;
  /** Replaces the whole object. On `CONFLICT`, read again and recompute the change. */
  updateSecrets(value: Config, expectedVersion: number): Promise<void>;
  readState(): Promise<Versioned>;
  /** Like `updateSecrets`, but not encrypted: never put a credential here. */
  updateState(value: Config, expectedVersion: number): Promise<void>;
}

export interface InstanceServices extends StoredServices {
  /** Reading `sharp` throws `SHARP_MISSING` on a host that lacks the package. */
  readonly images: { readonly sharp: Sharp };
}
