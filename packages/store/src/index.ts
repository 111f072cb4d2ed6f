export { directoryFiles } from "./files/directory-files.js";
export { directoryMedia } from "./files/directory-media.js";
export { storeJobs, type StoreJobsOptions } from "./jobs/jobs.js";
export { openSqliteStore, type SqliteStore, type SqliteStoreOptions } from "./sqlite/store.js";
export {
  type StoreReplicas,
  storeReplicas,
  type StoreReplicasOptions,
} from "./replicas/replicas.js";
