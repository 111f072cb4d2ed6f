import type { ForkReport, ForkRequest } from "../fork/types.js";

export type * from "../fork/types.js";

export type YardKind = "sqlite" | "postgres" | "documents";

/** Where a Yard's data is. */
export interface YardAddress {
  readonly kind: YardKind;
  /** An absolute path or a connection URL. It may hold a password: seal it, and never show it. */
  readonly location: string;
  /** PostgreSQL: the URL of the server that takes the forks, if not the source's. As secret. */
  readonly forkServer?: string | undefined;
  /** PostgreSQL: the path of `pg_dump`. */
  readonly pgDump?: string | undefined;
  /** PostgreSQL: the variables by which `pg_dump` is found, and finds a password file. */
  readonly env?: Readonly<NodeJS.ProcessEnv> | undefined;
  /** PostgreSQL: objects that the fork may go without. */
  readonly omitObjects?: readonly string[] | undefined;
  /** How long to wait for a locked source. */
  readonly lockWaitSeconds?: number | undefined;
}

/** A fork's place, chosen before anything is made. Plain JSON: it is stored as the intent. */
export interface ForkTarget {
  readonly kind: YardKind;
  /** The fork's path or database name. Safe to show. */
  readonly name: string;
  /** What building and teardown need besides, such as passwords. Seal it, and never show it. */
  readonly secret?: string;
}

export interface BuiltFork extends ForkReport {
  /** How to reach the fork: a path, or a URL with the fork's own password. */
  readonly location: string;
}

/**
 * All that the lifecycle knows of one kind of database. A driver keeps no state, so any process can
 * tear down what another began. Its errors are `HoldfastError`s, free of passwords and source values.
 */
export interface YardDriver {
  /** The location without its password, for listings and messages. */
  describe(location: string): string;
  /** Whether the source is itself a fork made by a host (PV-14). */
  isFork(source: YardAddress): Promise<boolean>;
  /** Makes nothing. `id` is unique, of `[a-z0-9_]`; forks that are files go in `directory`. */
  chooseTarget(source: YardAddress, place: { id: string; directory: string }): ForkTarget;
  /** A dry run: reads the source, and writes nothing. */
  plan(source: YardAddress, request: ForkRequest): Promise<ForkReport>;
  /** The fork is unreachable until this resolves. After a rejection the caller tears it down. */
  fork(source: YardAddress, request: ForkRequest & { target: ForkTarget }): Promise<BuiltFork>;
  /** Ends connections and removes the fork, whether whole, half built or already gone. */
  teardown(target: ForkTarget): Promise<void>;
}
