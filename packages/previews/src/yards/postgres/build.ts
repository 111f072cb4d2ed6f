import { planFork, runFork } from "../../fork/run.js";
import type { BuiltFork, ForkReport, ForkRequest, YardAddress } from "../types.js";
import {
  checkRights,
  createFork,
  FORK_MARK,
  openForkSession,
  publishFork,
} from "./fork-database.js";
import { checkIsolation, shareLogins } from "./isolation.js";
import { Session } from "./session.js";
import { readSource, type Source } from "./source.js";
import { formatAddress, parseAddress } from "./url.js";
import { PostgresWriter } from "./writer.js";

interface Prepared {
  readonly source: Source;
  /** On the fork's server, as the login that may make databases. */
  readonly admin: Session;
  /** Add to these whatever must be closed at the end. */
  readonly sessions: Session[];
}

/**
 * Knows a fork that was renamed, too. The lifecycle asks before it stores the connection for
 * teardown, so both logins are tried here.
 */
export async function isMarkedAsFork(yard: YardAddress): Promise<boolean> {
  const reader = await openSource(yard, "holdfast");
  try {
    if (yard.forkServer !== undefined) {
      await (await openForkSession(parseAddress(yard.forkServer), "holdfast")).close();
    }
    const marked = await reader.query(
      "read the source's owner",
      `SELECT FROM pg_database
       WHERE datname = current_database() AND shobj_description(datdba, 'pg_authid') = $1`,
      [FORK_MARK],
    );
    return marked.length > 0;
  } finally {
    await reader.close();
  }
}

export function plan(yard: YardAddress, request: ForkRequest): Promise<ForkReport> {
  return withSource(yard, request, "holdfast", ({ source }) => planFork(source.snapshot, request));
}

export function build(yard: YardAddress, request: ForkRequest, name: string): Promise<BuiltFork> {
  return withSource(yard, request, name, async ({ source, admin, sessions }) => {
    let fork: Session | undefined;
    async function createWriter(): Promise<PostgresWriter> {
      const address = await createFork(admin, name, source.locale);
      fork = await openForkSession(address, name, request.signal);
      sessions.push(fork);
      const indexer = await openForkSession(address, name, request.signal);
      sessions.push(indexer);
      const writer = new PostgresWriter(source, { fork, indexer, admin });
      await writer.begin();
      return writer;
    }

    // The server makes the empty fork while the rows are being chosen.
    let creating: Promise<PostgresWriter> | undefined;
    const writer = (): Promise<PostgresWriter> => (creating ??= createWriter());
    const settled = (): Promise<unknown> => writer().catch(() => undefined);
    try {
      const report = await runFork(source.snapshot, request, writer, () => void settled());
      return { ...report, location: formatAddress(await publishFork(admin, fork!.address)) };
    } finally {
      // Nothing may still be in the making when the caller tears the fork down.
      if (creating) await settled();
    }
  });
}

/** A dry run makes the same checks as a fork, so that it fails where the fork would. */
async function withSource<Report extends ForkReport>(
  yard: YardAddress,
  { signal }: ForkRequest,
  applicationName: string,
  use: (prepared: Prepared) => Promise<Report>,
): Promise<Report> {
  const reader = await openSource(yard, applicationName, signal);
  const sessions = [reader];
  try {
    const forkServer = parseAddress(yard.forkServer ?? yard.location);
    const admin = await openForkSession(forkServer, applicationName, signal);
    sessions.push(admin);
    await checkRights(admin);
    const beside = yard.forkServer === undefined || (await shareLogins(reader, admin));
    const isolationWarnings = beside ? await checkIsolation(reader) : [];
    const source = await readSource(reader, yard);
    const report = await use({ source, admin, sessions });
    return { ...report, warnings: [...report.warnings, ...source.warnings, ...isolationWarnings] };
  } finally {
    await Promise.all(sessions.map((session) => session.close()));
  }
}

function openSource(
  yard: YardAddress,
  applicationName: string,
  signal?: AbortSignal,
): Promise<Session> {
  const options = { label: "the source", code: "SOURCE_UNREADABLE", applicationName, signal };
  return Session.open(parseAddress(yard.location), options);
}
