import type { Jobs, Registry, Store } from "@holdfast/registry-core";
import type { LocalDisk } from "@holdfast/registry-core/upkeep";
import type { FileSettings } from "../config.js";
import type { Instances } from "../instances-port.js";
import type { Engine } from "../steps/types.js";
import type { Pipelines } from "./pipelines.js";
import type { Readers } from "./readers.js";

/** What the catalog's functions share within one host. */
export interface Parts {
  readonly registry: Registry;
  readonly store: Store;
  readonly jobs: Jobs;
  readonly disk: LocalDisk;
  readonly instances: Instances;
  readonly engine: Engine;
  readonly pipelines: Pipelines;
  readonly readers: Readers;
  readonly settings: () => FileSettings;
}
