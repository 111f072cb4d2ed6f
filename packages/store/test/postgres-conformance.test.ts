import { beforeEach } from "vitest";
import { describeStoreContract } from "../src/conformance.js";
import type { PostgresStoreOptions } from "../src/postgres.js";
import { openPostgres, sharedServer } from "./postgres-support.js";

const setUp = sharedServer();
let place: PostgresStoreOptions;
beforeEach(async (context) => void ({ place } = await setUp(context)), 60_000);

describeStoreContract("PostgreSQL", async () => {
  const [store, peer] = await Promise.all([openPostgres(place), openPostgres(place)]);
  return { store, peer };
});
