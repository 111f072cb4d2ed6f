import { join } from "node:path";
import { manualClock } from "../../../test-support/clock.js";
import { tempDir } from "../../../test-support/files.js";
import {
  describeFilesContract,
  describeJobsContract,
  describeStoreContract,
} from "../src/conformance.js";
import { directoryFiles, storeJobs } from "../src/index.js";
import { open } from "./support.js";

describeStoreContract("a SQLite file", async () => {
  const clock = manualClock();
  const file = join(tempDir(), "store.db");
  const [store, peer] = [await open({ file, clock }), await open({ file, clock })];
  return { store, peer, advance: (ms) => clock.advance(ms) };
});

describeStoreContract("SQLite in memory, by the system's clock", () => open({ file: ":memory:" }));

describeJobsContract("jobs in a SQLite file", async () => {
  const clock = manualClock();
  const file = join(tempDir(), "store.db");
  const [store, other] = [await open({ file, clock }), await open({ file, clock })];
  const [jobs, peer] = [storeJobs({ store, clock }), storeJobs({ store: other, clock })];
  return { store, jobs, peer, advance: (ms) => clock.advance(ms) };
});

describeFilesContract("a directory", () => directoryFiles(join(tempDir(), "files")));
