import type { Registry } from "@holdfast/registry-core";
import type { Masker } from "./calls/masker.js";
import type { Catalog } from "./records/catalog.js";
import type { Storage } from "./records/cells.js";
import type { InstanceHooks } from "./types/port.js";

/** What the parts of one registry's contract share. */
export interface Environment extends Storage {
  readonly registry: Registry;
  readonly catalog: Catalog;
  readonly hooks: Set<InstanceHooks>;
  readonly newMasker: () => Masker;
}
