import { afterAll, onTestFinished, type TestContext } from "vitest";
import { type Postgres, startPostgres } from "../../../test-support/postgres.js";
import { openPostgresStore, type PostgresStoreOptions } from "../src/postgres.js";

let schemas = 0;

export async function openPostgres(options: PostgresStoreOptions) {
  const store = await openPostgresStore(options);
  onTestFinished(() => store.close());
  return store;
}

/** One server for the file's tests. `place` is an unused schema in it. */
export function sharedServer() {
  let starting: Promise<Postgres> | undefined;
  afterAll(async () => (await starting?.catch(() => undefined))?.stop());
  return async (context: Pick<TestContext, "skip">) => {
    const server = await (starting ??= startPostgres(context));
    return { server, place: { url: server.url(), schema: `store_${++schemas}` } };
  };
}
