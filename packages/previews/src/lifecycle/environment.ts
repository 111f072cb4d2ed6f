import type { Registry, Store, Vault } from "@holdfast/registry-core";
import type { LocalDisk } from "@holdfast/registry-core/upkeep";
import type { PreviewSettings } from "../config.js";
import type { YardDriver, YardKind } from "../yards/types.js";

/** What the parts of the lifecycle share. */
export interface Environment {
  readonly registry: Registry;
  readonly store: Store;
  readonly vault: Vault;
  readonly forksDir: string;
  readonly disk: LocalDisk;
  readonly baseDir: string;
  readonly variables: Readonly<NodeJS.ProcessEnv>;
  /** Aborts when the host closes. */
  readonly stopping: AbortSignal;
  readonly settings: () => PreviewSettings;
  readonly driverFor: (kind: YardKind) => Promise<YardDriver>;
}
