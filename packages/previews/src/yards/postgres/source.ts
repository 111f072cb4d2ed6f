import type { YardAddress } from "../types.js";
import { type DatabaseFacts, policyWarnings } from "./blueprint.js";
import { readDatabaseFacts, selectEntries } from "./blueprint.js";
import { readCatalog } from "./catalog.js";
import { type Dump, dumpSchema } from "./pg-dump.js";
import { planSearchVectors } from "./search-vectors.js";
import { readSequences, type SequencePosition } from "./sequences.js";
import type { Session } from "./session.js";
import { beginSnapshot, PostgresSnapshot } from "./snapshot.js";

const DEFAULT_LOCK_WAIT_SECONDS = 10;

/** All that a fork is made from. Its `warnings` name whatever is not carried as it is. */
export interface Source extends DatabaseFacts, Dump {
  readonly snapshot: PostgresSnapshot;
  readonly sequences: readonly SequencePosition[];
  /** By table. */
  readonly searchVectorStatements: ReadonlyMap<string, readonly string[]>;
}

export async function readSource(session: Session, yard: YardAddress): Promise<Source> {
  const { pgDump = "pg_dump", omitObjects = [], env = {} } = yard;
  const lockWaitSeconds = yard.lockWaitSeconds ?? DEFAULT_LOCK_WAIT_SECONDS;
  const { snapshotId, relations } = await beginSnapshot(session, lockWaitSeconds);

  const dumping = new AbortController();
  const request = {
    program: pgDump,
    env,
    address: session.address,
    snapshotId,
    lockWaitSeconds,
    signal: AbortSignal.any([dumping.signal, ...(session.signal ? [session.signal] : [])]),
  };
  try {
    const [dump, catalog] = await Promise.all([
      dumpSchema(request),
      readCatalog(session, relations),
    ]);
    const entries = selectEntries(dump, catalog, omitObjects);
    const facts = await readDatabaseFacts(session);
    const searchVectors = await planSearchVectors(session, catalog);
    return {
      ...facts,
      ...entries,
      sequences: await readSequences(session, relations),
      searchVectorStatements: searchVectors.statements,
      snapshot: await PostgresSnapshot.over(session, catalog, [
        ...entries.preData,
        ...entries.postData,
      ]),
      warnings: [
        ...entries.warnings,
        ...facts.warnings,
        ...searchVectors.warnings,
        ...policyWarnings(relations),
      ],
    };
  } catch (error) {
    throw session.failure(error, "read the source's schema");
  } finally {
    dumping.abort();
  }
}
