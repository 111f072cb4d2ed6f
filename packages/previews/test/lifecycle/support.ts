import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { onTestFinished } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { tempDir } from "../../../../test-support/files.js";
import { openHost } from "./host.mjs";

export const HOUR = 3_600_000;
export const PULL = { repo: "acme/payments", number: 482 };
export const OPEN = { ...PULL, sourceYardId: "shop" };
export const CONFIG = {
  yards: {
    shop: { source: "shop.sqlite" },
    copy: { source: "shop.sqlite" },
    theirs: { source: "shop.sqlite", workspace: "other" },
  },
};

export const PEOPLE = `
  CREATE TABLE people (id integer PRIMARY KEY, email text, "participantDids" text);
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
  INSERT INTO people SELECT i, 'person' || i || '@example.com', 'did:key:z6Mk' || i FROM n;`;

/** A directory with `shop.sqlite`, which has 400 people. */
export function shopDir(): string {
  const dir = tempDir();
  const database = new DatabaseSync(join(dir, "shop.sqlite"));
  database.exec(PEOPLE);
  database.close();
  return dir;
}

export function rowsOf(file: string) {
  const database = new DatabaseSync(file, { readOnly: true });
  try {
    return database.prepare("SELECT * FROM people").all();
  } finally {
    database.close();
  }
}

export function forkFiles(dir: string): string[] {
  const forks = join(dir, "forks");
  return existsSync(forks) ? readdirSync(forks).map((name) => join(forks, name)) : [];
}

export async function previewHost(options = {}) {
  const { dir = shopDir(), clock = manualClock(), config = CONFIG, ...hooks } = options;
  const host = await openHost({ dir, clock, config, ...hooks });
  onTestFinished(host.close);
  return {
    ...host,
    dir,
    clock,
    forks: () => forkFiles(dir),
    /** What is stored of builds and teardowns, which is nothing when none is under way. */
    async unfinished(): Promise<string[]> {
      const { records } = await host.store.list({ prefix: "previews/", limit: 1000 });
      return records.map(({ key }) => key).filter((key) => /\/(unowned|leases|pulls)\//.test(key));
    },
  };
}

export const failure = (work: Promise<unknown>) =>
  work.then(
    () => ({ code: "no error", message: "" }),
    (error) => error,
  );
