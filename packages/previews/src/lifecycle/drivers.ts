import { HoldfastError } from "@holdfast/registry-core";
import type { YardDriver, YardKind } from "../yards/types.js";

const LOADERS: Partial<Record<YardKind, () => Promise<YardDriver>>> = {
  postgres: async () => (await import("../yards/postgres/driver.js")).postgresDriver,
  documents: async () => (await import("../yards/documents/driver.js")).documentsDriver,
  // One line for each driver.
};

export async function loadDriver(kind: YardKind): Promise<YardDriver> {
  const load = LOADERS[kind];
  if (load) return load();
  throw new HoldfastError("INVALID_INPUT", `There is no driver for ${kind} Yards.`);
}
