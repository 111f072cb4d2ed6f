import { execFile, type ExecFileException } from "node:child_process";
import { HoldfastError } from "@holdfast/registry-core";
import type { Address } from "./url.js";

const LARGEST_SCHEMA_BYTES = 256 * 1024 * 1024;
const LEFT_BEHIND = [
  "--no-owner",
  "--no-privileges",
  "--no-publications",
  "--no-subscriptions",
  "--no-security-labels",
  "--no-tablespaces",
  "--no-blobs",
];

/** Any other object is post-data only by depending on one of these, and so comes after it. */
const POST_DATA_TYPE =
  /^(.*CONSTRAINT|INDEX|INDEX ATTACH|STATISTICS|(EVENT )?TRIGGER|RULE|POLICY|ROW SECURITY|MATERIALIZED VIEW DATA)$/;

export interface DumpRequest {
  readonly program: string;
  readonly env: Readonly<NodeJS.ProcessEnv>;
  readonly address: Address;
  readonly snapshotId: string;
  readonly lockWaitSeconds: number;
  readonly signal: AbortSignal;
}

/** One object of the schema, such as `TABLE public.orders`. */
export interface DumpEntry {
  readonly type: string;
  /** With its schema, if it has one. */
  readonly name: string;
  readonly sql: string;
}

/** What is made before the rows are loaded, and what after. */
export interface Dump {
  readonly preData: readonly DumpEntry[];
  readonly postData: readonly DumpEntry[];
}

export function dumpSchema(request: DumpRequest): Promise<Dump> {
  const args = [
    "--section=pre-data",
    "--section=post-data",
    `--snapshot=${request.snapshotId}`,
    `--lock-wait-timeout=${Math.ceil(request.lockWaitSeconds * 1000)}`,
    "--encoding=UTF8",
    "--no-password",
    ...LEFT_BEHIND,
  ];
  const options = {
    env: environmentFor(request),
    maxBuffer: LARGEST_SCHEMA_BYTES,
    signal: request.signal,
  };
  return new Promise((resolve, reject) => {
    execFile(request.program, args, options, (error, script, complaint) => {
      if (error) reject(explainFailure(error, complaint, request));
      else resolve(intoSections(splitDump(script)));
    });
  });
}

/** The script does not mark where its second section begins. Each gets the opening setting. */
function intoSections(entries: readonly DumpEntry[]): Dump {
  const found = entries.findIndex(({ type }) => POST_DATA_TYPE.test(type));
  const boundary = found === -1 ? entries.length : found;
  return {
    preData: entries.slice(0, boundary),
    postData: [entries[0]!, ...entries.slice(boundary)],
  };
}

/** Other users of the machine can read a program's arguments, but not its environment. */
function environmentFor({ address, env }: DumpRequest): NodeJS.ProcessEnv {
  const { sslmode, sslcert, sslkey, sslrootcert, options, connect_timeout } = address.parameters;
  const given = {
    PGHOST: address.host,
    PGPORT: address.port,
    PGUSER: address.user,
    PGPASSWORD: address.password,
    PGDATABASE: address.database,
    PGSSLMODE: sslmode,
    PGSSLCERT: sslcert,
    PGSSLKEY: sslkey,
    PGSSLROOTCERT: sslrootcert,
    PGOPTIONS: options,
    PGCONNECT_TIMEOUT: connect_timeout ?? "10",
  };
  // Only what finds the program, and the password where `pg` finds it too.
  const { PATH, HOME, PGPASSWORD, PGPASSFILE } = env;
  const set = Object.entries(given).filter(([, value]) => value);
  return { PATH, HOME, PGPASSWORD, PGPASSFILE, ...Object.fromEntries(set) };
}

function explainFailure(
  error: ExecFileException,
  complaint: string,
  { program, address }: DumpRequest,
): HoldfastError {
  const install =
    "Install the server's version of it (postgresql-client), or set pgDump to its path.";
  if (error.code === "ENOENT" || error.code === "EACCES") {
    const problem = `pg_dump carries the schema, but "${program}" is missing or cannot be run.`;
    return new HoldfastError("PROGRAM_MISSING", problem, { remedy: install });
  }
  const versions = /server version: ([\d.]+).*pg_dump version: ([\d.]+)/.exec(complaint);
  if (versions) {
    const problem = `pg_dump ${versions[2]} cannot read the source's PostgreSQL ${versions[1]}.`;
    return new HoldfastError("PROGRAM_MISSING", problem, { remedy: install });
  }
  const locked = /LOCK TABLE (.*) IN ACCESS SHARE/.exec(complaint);
  if (locked && complaint.includes("timeout")) {
    const problem = `pg_dump waited too long for a lock on ${locked[1]}.`;
    return new HoldfastError("SOURCE_LOCKED", problem, { retryable: true });
  }
  const said = complaint.trim().split("\n")[0] || `it ended with ${error.signal ?? error.code}`;
  const reason = address.password ? said.replaceAll(address.password, "***") : said;
  const problem = `pg_dump could not read the source's schema: ${reason}`;
  return new HoldfastError("SOURCE_UNREADABLE", problem, { retryable: true });
}

/** An entry's heading, or else text in which a heading means nothing. */
const HEADING_OR_QUOTED = new RegExp(
  [
    String.raw`^-- Name: (?<name>[^\n]*); Type: (?<type>[A-Z ]+); Schema: (?<schema>[^\n]*); Owner: [^\n]*`,
    String.raw`(?<psqlCommand>^\\[^\n]*)`,
    String.raw`--[^\n]*`,
    `'[^']*'`,
    `"[^"]*"`,
    String.raw`(?<tag>\$\w*\$)[^]*?\k<tag>`,
  ].join("|"),
  "gm",
);

/**
 * Drops psql's own commands, such as `\restrict`, and the opening settings, which an older server
 * may not know. Only the one that says how the script quotes text is kept.
 */
export function splitDump(script: string): DumpEntry[] {
  const opening = { type: "SETTING", name: "standard_conforming_strings", sql: "" };
  const entries = [opening];
  let from = 0;
  for (const { 0: text, index, groups } of script.matchAll(HEADING_OR_QUOTED)) {
    const { name, type, schema, psqlCommand } = groups!;
    if (type === undefined && psqlCommand === undefined) continue;
    entries.at(-1)!.sql += script.slice(from, index);
    from = index + text.length;
    if (type) entries.push({ type, name: schema === "-" ? name! : `${schema}.${name}`, sql: "" });
  }
  entries.at(-1)!.sql += script.slice(from);
  opening.sql = /^SET standard_conforming_strings = \w+;/m.exec(opening.sql)?.[0] ?? "";
  return entries;
}
