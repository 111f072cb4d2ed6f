import { openPostgresStore, postgresJobs } from "@holdfast/store/postgres";

const [url, schema] = process.argv.slice(2);
const jobs = await postgresJobs({ store: await openPostgresStore({ url, schema }) });
jobs.work("q", { concurrency: 1 }, ({ id }) => {
  console.log(id);
  return new Promise(() => process.stdin.resume());
});
