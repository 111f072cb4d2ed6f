import { setTimeout as sleep } from "node:timers/promises";
import { HoldfastError, isHoldfastError } from "@holdfast/registry-core";
import { FORK_MARK } from "./fork-database.js";
import { quote, Session } from "./session.js";
import type { Address } from "./url.js";

const CODE = "TEARDOWN_FAILED";
const POLL_MS = 20;
const GIVE_UP_SECONDS = 60;
const NO_SUCH_DATABASE = "3D000";

export async function dropFork(server: Address, name: string): Promise<void> {
  const deadline = AbortSignal.timeout(GIVE_UP_SECONDS * 1000);
  let admin: Session | undefined;
  try {
    admin = await connect(server, deadline).catch((error: unknown) => {
      // The fork must go even if its source has gone first.
      if (!isHoldfastError(error) || error.details?.sqlState !== NO_SUCH_DATABASE) throw error;
      return connect({ ...server, database: "postgres" }, deadline);
    });
    await dropWith(admin, name);
  } catch (error) {
    if (!deadline.aborted) throw error;
    const problem = `The server did not remove the fork "${name}" within ${GIVE_UP_SECONDS} seconds.`;
    throw new HoldfastError(CODE, problem, { retryable: true });
  } finally {
    await admin?.close();
  }
}

function connect(address: Address, signal: AbortSignal | undefined): Promise<Session> {
  const options = { label: "the fork's server", code: CODE, applicationName: "holdfast", signal };
  return Session.open(address, options);
}

async function dropWith(admin: Session, name: string): Promise<void> {
  const doing = `remove the fork "${name}"`;
  const id = quote(name);
  // A killed builder's CREATE DATABASE runs on, and would commit after the look for it below.
  await endSessions(admin, name, "application_name = $1 AND usename = session_user");
  const [login] = await admin.query<{ oid: number }>(
    doing,
    "SELECT oid FROM pg_roles WHERE rolname = $1 AND shobj_description(oid, 'pg_authid') = $2",
    [name, FORK_MARK],
  );
  if (!login) return;
  // Before PostgreSQL 15, a login can take away our membership of it.
  await admin.query(doing, `ALTER ROLE ${id} NOLOGIN; GRANT ${id} TO CURRENT_USER`);
  await endSessions(admin, name, "usename = $1");

  const [database] = await admin.query<{ isTemplate: boolean }>(
    doing,
    `SELECT datistemplate AS "isTemplate" FROM pg_database WHERE datname = $1 AND datdba = $2`,
    [name, login.oid],
  );
  if (database?.isTemplate) await admin.query(doing, `ALTER DATABASE ${id} IS_TEMPLATE false`);
  if (database) {
    const drop = `DROP DATABASE IF EXISTS ${id}`;
    // FORCE may be denied over an autovacuum worker, which a plain DROP stops by itself.
    await admin.query(doing, `${drop} WITH (FORCE)`).catch(() => admin.query(doing, drop));
  }

  // Any login can make a large object wherever it may connect, which would keep it from going.
  const elsewhere = await admin.query<{ datname: string }>(
    doing,
    `SELECT DISTINCT datname FROM pg_shdepend JOIN pg_database d ON d.oid = dbid
     WHERE refclassid = 'pg_authid'::regclass AND refobjid = $1`,
    [login.oid],
  );
  for (const { datname } of elsewhere) {
    const session = await connect({ ...admin.address, database: datname }, admin.signal);
    await session.query(doing, `DROP OWNED BY ${id}`).finally(() => session.close());
  }
  await admin.query(doing, `DROP ROLE IF EXISTS ${id}`);
}

async function endSessions(admin: Session, name: string, condition: string): Promise<void> {
  const sql = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE ${condition}`;
  const doing = `end the connections of "${name}"`;
  while ((await admin.query(doing, sql, [name])).length > 0) await sleep(POLL_MS);
}
