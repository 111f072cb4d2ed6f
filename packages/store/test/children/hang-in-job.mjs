import { openSqliteStore, storeJobs } from "@holdfast/store";

const store = await openSqliteStore({ file: process.argv[2] });
storeJobs({ store }).work("q", { concurrency: 1 }, ({ id }) => {
  console.log(id);
  return new Promise(() => {});
});
