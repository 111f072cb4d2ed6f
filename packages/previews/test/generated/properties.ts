import { expect } from "vitest";
import type { GeneratedDatabase } from "./generate.js";

export interface ForkedDatabase {
  /** Per table, the sorted values of the `ROW_NUMBER` column. */
  rows: Record<string, number[]>;
  /** Everything that the fork stores. */
  bytes: Buffer;
}

/** Forks the database with its `redact` list, and checks the fork's foreign keys. */
export type Fork = (key: string, sampleRate: number) => Promise<ForkedDatabase>;

/** What holds for every Yard. The caller checks that the source is unchanged. */
export async function expectForkProperties(database: GeneratedDatabase, fork: Fork) {
  const low = await fork("acme/shop#1", 0.2);
  const again = await fork("acme/shop#1", 0.2);
  const higher = await fork("acme/shop#1", 0.6);
  const whole = await fork("acme/shop#1", 1);

  expect(again.rows).toEqual(low.rows);
  for (const { name, rows } of database.tables) {
    expect(higher.rows[name]).toEqual(expect.arrayContaining(low.rows[name]));
    expect(whole.rows[name]).toHaveLength(rows.length);
  }
  for (const { bytes } of [low, higher, whole]) {
    expect(database.secrets.filter((secret) => bytes.includes(secret))).toEqual([]);
  }
  // The scan can see text, and the rest of a cell that held a copy is still there.
  expect(whole.bytes.includes(", today")).toBe(true);
  return { low, whole };
}
