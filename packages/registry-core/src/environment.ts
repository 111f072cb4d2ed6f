import type { Admission } from "./calls/admission.js";
import type { ContractSet } from "./contract-set.js";
import type { DerivedValues } from "./derived.js";
import type { PluginGeneration } from "./lifetime/generation.js";
import type { HoldLedger } from "./lifetime/hold.js";
import type { Limits } from "./limits.js";
import type { HostConfig } from "./plugins/types.js";
import type { Clock } from "./ports/clock.js";
import type { Log } from "./ports/log.js";
import type { Secrets } from "./secrets.js";
import type { SlotTables } from "./slot-tables.js";

/** What the parts of one registry share. */
export interface Environment {
  readonly clock: Clock;
  readonly log: Log;
  readonly limits: Limits;
  readonly secrets: Secrets;
  readonly homeDir: string | undefined;
  readonly startServices: boolean;
  readonly ledger: HoldLedger;
  readonly tables: SlotTables;
  readonly derived: DerivedValues;
  readonly admission: Admission;
  readonly contracts: ContractSet;
  /** Every generation that the registry must see disposed, oldest first. */
  readonly live: Set<PluginGeneration>;
  config: HostConfig;
  lastGenerationId: number;
}
