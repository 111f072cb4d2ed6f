import { beforeEach } from "vitest";
import { describeJobsContract, describeStoreContract } from "../src/conformance.js";
import { postgresJobs, type PostgresStoreOptions } from "../src/postgres.js";
import { openPostgres, sharedServer } from "./postgres-support.js";

const setUp = sharedServer();
let place: PostgresStoreOptions;
beforeEach(async (context) => void ({ place } = await setUp(context)), 60_000);

describeStoreContract("PostgreSQL", async () => {
  const [store, peer] = await Promise.all([openPostgres(place), openPostgres(place)]);
  return { store, peer };
});

describeJobsContract("pg-boss", async () => {
  const [store, other] = await Promise.all([openPostgres(place), openPostgres(place)]);
  const [jobs, peer] = await Promise.all([postgresJobs({ store }), postgresJobs({ store: other })]);
  return { store, jobs, peer };
});
