import type { GatewayPort, Registry, Store } from "@holdfast/registry-core";
import type { SessionCompanion } from "./ports.js";

/** What every part of the contract shares in one registry. */
export interface Environment {
  readonly registry: Registry;
  readonly store: Store;
  readonly gateway: GatewayPort;
  readonly sessions: SessionCompanion;
  /** New with every start of the host. */
  readonly bootId: string;
  /** When this host started, or later loaded or unloaded a plugin. */
  readonly pluginsChangedAt: () => number;
}
