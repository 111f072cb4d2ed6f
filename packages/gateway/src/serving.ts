import type { ReadPass, Registry } from "@holdfast/registry-core";
import type { Sites } from "./access/sites.js";
import type { Surfaces } from "./access/surfaces.js";
import type { Tokens } from "./access/tokens.js";
import type { Dispatcher } from "./calls/dispatcher.js";
import { shuttingDown, stillStarting } from "./errors.js";
import type { Exchanges } from "./exchanges.js";
import type { HelloFields } from "./gateway-types.js";
import type { GatewayLimits } from "./limits.js";

/** What the transports of one gateway share. */
export interface Serving {
  readonly registry: Registry;
  readonly limits: GatewayLimits;
  readonly version: string;
  readonly bootId: string;
  /** By the clock's `elapsed`. */
  readonly startedAt: number;
  readonly dispatcher: Dispatcher;
  readonly tokens: Tokens;
  readonly surfaces: Surfaces;
  readonly readPasses: Set<ReadPass>;
  readonly sites: Sites;
  readonly exchanges: Exchanges;
  readonly helloFields: Set<HelloFields>;
  readonly checkReady: (() => Promise<void>) | undefined;
  phase: "starting" | "ready" | "stopped";
}

export function assertReady({ phase }: Serving): void {
  if (phase === "starting") throw stillStarting();
  if (phase === "stopped") throw shuttingDown();
}
