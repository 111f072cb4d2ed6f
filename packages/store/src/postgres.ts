export { type PostgresJobs, postgresJobs, type PostgresJobsOptions } from "./postgres/jobs.js";
export {
  openPostgresStore,
  type PostgresStore,
  type PostgresStoreOptions,
} from "./postgres/store.js";
export { postgresTransfer } from "./postgres/transfer.js";
