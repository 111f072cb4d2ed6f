import type { Registry, Store } from "@holdfast/registry-core";
import type { LocalDisk } from "@holdfast/registry-core/upkeep";
import type { BackendTable } from "./registrations/table.js";
import type { Row } from "./runtimes/rows.js";
import type { SandboxConfig } from "./types/config.js";

export interface SandboxOptions {
  /** The agents' workspace. */
  workspaceDir: string;
  /** Private copies of the workspace go under its `sandboxes`, unless the config says otherwise. */
  stateDir: string;
  /** Where the config's relative paths start. By default, the current directory. */
  baseDir?: string | undefined;
  /** What the transports of built-in backends may inherit, such as `process.env`. */
  env?: NodeJS.ProcessEnv | undefined;
  /** Directories that no sandbox may see, besides `stateDir`. */
  privateDirs?: readonly string[] | undefined;
  /** How many commands run at once; 32 by default. */
  maxRunning?: number | undefined;
  /** How many more may wait; 1,024 by default. */
  maxQueued?: number | undefined;
}

/** What the parts of one host's sandboxes share. */
export interface Environment {
  readonly registry: Registry;
  readonly store: Store;
  readonly disk: LocalDisk;
  readonly options: SandboxOptions;
  readonly backends: BackendTable;
  /** Each row as clients last heard of it, by its key. */
  readonly announced: Map<string, Row>;
  /** Aborts with `HOST_CLOSING` when the contract is stopped. */
  readonly stopping: AbortSignal;
  readonly configOf: (agentId: string | undefined) => SandboxConfig;
}
