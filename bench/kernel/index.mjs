import { chainRow } from "./chain.mjs";
import { holdRow } from "./hold.mjs";
import { loadRows } from "./load.mjs";
import { telemetryRow } from "./telemetry.mjs";

/** Measures the built core beside its peers, in this process. */
export async function kernelRows() {
  return [await holdRow(), await chainRow(), ...(await loadRows()), await telemetryRow()];
}
