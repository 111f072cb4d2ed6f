export { describeFilesContract } from "./conformance-files.js";
export { describeJobsContract, type JobsSubject } from "./conformance-jobs.js";
export { describeStoreContract } from "./conformance-store.js";
export type { Opener, StoreSubject } from "./conformance-support.js";
