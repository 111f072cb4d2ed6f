import { HoldfastError } from "@holdfast/registry-core";
import { IN_USER_SCHEMA, notFromExtension } from "./catalog-queries.js";
import { listed } from "./errors.js";
import { quote, type Session } from "./session.js";

const REACHABLE = `${IN_USER_SCHEMA} AND has_schema_privilege('public', n.oid, 'USAGE')`;

/** A new login has exactly the rights of PUBLIC. */
const OPEN_TO_EVERY_LOGIN = `
  SELECT c.oid::regclass::text AS name
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ${REACHABLE}
    AND ${notFromExtension("pg_class", "c.oid")}
    AND (has_any_column_privilege('public', c.oid, 'SELECT, INSERT, UPDATE, REFERENCES')
      OR has_table_privilege('public', c.oid, 'DELETE, TRUNCATE, TRIGGER'))
  UNION ALL
  SELECT 'SECURITY DEFINER function ' || p.oid::regproc::text
  FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
  WHERE p.prosecdef AND p.prorettype <> 'event_trigger'::regtype AND ${REACHABLE}
    AND has_function_privilege('public', p.oid, 'EXECUTE')
  UNION ALL
  SELECT 'large object ' || l.oid FROM pg_largeobject_metadata l
  WHERE EXISTS (SELECT FROM aclexplode(l.lomacl) WHERE grantee = 0)
    OR current_setting('lo_compat_privileges')::boolean
  LIMIT 1000`;

/** Whether the two sessions are on servers that share their logins, whatever their URLs say. */
export async function shareLogins(source: Session, admin: Session): Promise<boolean> {
  // A standby has the identifier of its primary, and its logins too.
  const identify = async (session: Session): Promise<string> => {
    const sql = "SELECT system_identifier AS id FROM pg_control_system()";
    return (await session.query<{ id: string }>("identify the server", sql))[0]!.id;
  };
  return (await identify(source)) === (await identify(admin));
}

/**
 * For a fork on the source's own server. PostgreSQL cannot deny one login what PUBLIC may do, and
 * the source is never changed, so this refuses; or gives a warning if only the schema is in view.
 */
export async function checkIsolation(source: Session): Promise<string[]> {
  const doing = "check what every login may do in the source";
  const [database] = await source.query<{ open: boolean }>(
    doing,
    "SELECT has_database_privilege('public', current_database(), 'CONNECT') AS open",
  );
  if (!database!.open) return [];
  const remedy =
    `Run REVOKE CONNECT ON DATABASE ${quote(source.address.database)} FROM PUBLIC, ` +
    "having granted it to the logins that need it, or set forkServer to another server.";
  const exposed = await source.query<{ name: string }>(doing, OPEN_TO_EVERY_LOGIN);
  if (exposed.length === 0) {
    return [
      `The fork's login can connect to the source and see its schema, but no rows. ${remedy}`,
    ];
  }
  const problem =
    "The fork's login could reach the source's data, since every login on its server may use " +
    `${listed(exposed.map(({ name }) => name))}.`;
  throw new HoldfastError("FORK_NOT_ISOLATED", problem, { remedy });
}
