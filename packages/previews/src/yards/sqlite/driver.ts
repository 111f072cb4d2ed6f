import { planFork, runFork } from "../../fork/run.js";
import type { ForkReport, ForkRequest, YardAddress, YardDriver } from "../types.js";
import { readCatalog } from "./catalog.js";
import { explain } from "./errors.js";
import {
  createStaging,
  forkPath,
  isForkFile,
  publish,
  removeFork,
  removeStaging,
  stagingPath,
} from "./files.js";
import { completeSchema, createTables } from "./objects.js";
import { SqliteSnapshot } from "./snapshot.js";
import { checkSource, fileUrl, openSource } from "./source.js";
import { SqliteThread } from "./thread.js";
import { planVirtualTables } from "./virtual-tables.js";
import { createWriter } from "./writer.js";

export const sqliteDriver: YardDriver = {
  describe: (location) => location,
  isFork: ({ location }) => isForkFile(location),
  chooseTarget: (_, { id, directory }) => ({ kind: "sqlite", name: forkPath(directory, id) }),
  teardown: ({ name }) => removeFork(name),

  async plan(source, request) {
    await checkSource(source.location);
    return build(source, request, undefined);
  },

  async fork(source, request) {
    const fork = request.target.name;
    await checkSource(source.location);
    await createStaging(fork);
    try {
      const report = await build(source, request, stagingPath(fork));
      request.signal?.throwIfAborted();
      await publish(fork);
      return { ...report, location: fork };
    } catch (error) {
      // The caller's teardown tries again, and reports a failure.
      await removeStaging(fork).catch(() => {});
      throw error;
    }
  },
};

/** Without a file to build in, it is a dry run. */
async function build(
  { location: path, lockWaitSeconds }: YardAddress,
  request: ForkRequest,
  file: string | undefined,
): Promise<ForkReport> {
  const thread = new SqliteThread(request.signal, lockWaitSeconds);
  try {
    const forkUrl = file ? fileUrl(file, "rw") : fileUrl("/dry-run", "memory");
    const source = await openSource(thread, path, forkUrl);
    const catalog = await readCatalog(source.connection);
    const { objects, warnings } = planVirtualTables(catalog, request.settings);

    // An object that cannot be carried is named before any row is read, and in a dry run too.
    const rehearsal = thread.connect(fileUrl("/rehearsal", "memory"));
    await createTables(rehearsal, objects);
    await completeSchema(rehearsal, objects);

    const snapshot = await SqliteSnapshot.read(source, objects);
    const report = file
      ? await runFork(snapshot, request, () => createWriter(source.connection, snapshot, objects))
      : await planFork(snapshot, request);
    return { ...report, warnings: [...report.warnings, ...snapshot.warnings, ...warnings] };
  } catch (error) {
    throw explain(error, path);
  } finally {
    await thread.stop();
  }
}
