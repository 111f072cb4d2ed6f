import type { YardDriver, YardKind } from "../yards/types.js";

const LOADERS: Readonly<Record<YardKind, () => Promise<YardDriver>>> = {
  sqlite: async () => (await import("../yards/sqlite/driver.js")).sqliteDriver,
  postgres: async () => (await import("../yards/postgres/driver.js")).postgresDriver,
  documents: async () => (await import("../yards/documents/driver.js")).documentsDriver,
};

export function loadDriver(kind: YardKind): Promise<YardDriver> {
  return LOADERS[kind]();
}
