import { HoldfastError } from "@holdfast/registry-core";
import type { RelationRow } from "./catalog-queries.js";
import { type Catalog, nameOf } from "./catalog.js";
import { listed } from "./errors.js";
import type { Dump, DumpEntry } from "./pg-dump.js";
import { quote, type Session } from "./session.js";

/** They hold addresses and credentials of other servers (PV-51). */
const NEVER_COPIED = new Set(["FOREIGN DATA WRAPPER", "SERVER", "USER MAPPING"]);
/** A database's other settings may hold secrets, or need more rights than the fork's login has. */
const CARRIED_SETTINGS =
  /^(search_path|TimeZone|DateStyle|IntervalStyle|default_text_search_config)$/i;

export const OMIT_REMEDY = "To fork without it, list its name in the Yard's omitObjects.";

/** Of `pg_database`'s columns, those that decide how text is stored and sorted. */
export interface Locale {
  readonly encoding: string;
  readonly datcollate: string;
  readonly datctype: string;
  readonly datlocprovider?: string;
  readonly daticulocale?: string | null;
  readonly datlocale?: string | null;
  readonly daticurules?: string | null;
}

export interface DatabaseFacts {
  readonly locale: Locale;
  readonly settings: Readonly<Record<string, string>>;
  readonly warnings: readonly string[];
}

export async function readDatabaseFacts(session: Session): Promise<DatabaseFacts> {
  const [facts] = await session.query<{
    locale: Locale;
    settings: string[] | null;
    hasLargeObjects: boolean;
    extensionTables: string[];
    hasOwnSchema: boolean;
  }>(
    "read the source's settings",
    `SELECT to_jsonb(d) || jsonb_build_object('encoding', pg_encoding_to_char(encoding)) AS locale,
       (SELECT setconfig FROM pg_db_role_setting
        WHERE setdatabase = d.oid AND setrole = 0) AS settings,
       EXISTS (SELECT FROM pg_namespace WHERE nspname = current_user) AS "hasOwnSchema",
       EXISTS (SELECT FROM pg_largeobject_metadata) AS "hasLargeObjects",
       ARRAY(SELECT unnest(extconfig)::regclass::text FROM pg_extension) AS "extensionTables"
     FROM pg_database d WHERE datname = current_database()`,
  );
  const { locale, hasLargeObjects, extensionTables } = facts!;
  const settings: Record<string, string> = {};
  const others: string[] = [];
  for (const setting of facts!.settings ?? []) {
    const name = setting.slice(0, setting.indexOf("="));
    if (CARRIED_SETTINGS.test(name)) settings[name] = setting.slice(name.length + 1);
    else others.push(name);
  }
  // The fork's login has another name, so `$user` would no longer find the source's schema.
  const path = settings.search_path ?? session.searchPath;
  const user = facts!.hasOwnSchema ? quote(session.address.user) : '"$user"';
  settings.search_path = path.replace('"$user"', () => user);
  const warnings = [
    others.length > 0 && `These settings of the database are not copied: ${listed(others)}.`,
    hasLargeObjects && "Large objects are not copied, since they cannot be sampled or redacted.",
    extensionTables.length > 0 &&
      `These tables hold only what their extension puts in them: ${listed(extensionTables)}.`,
  ];
  return { locale, settings, warnings: warnings.filter((warning) => warning !== false) };
}

/** The entries that the fork gets, and a warning for each that it does not get as it is. */
export function selectEntries(
  dump: Dump,
  catalog: Catalog,
  omitObjects: readonly string[],
): Dump & { warnings: string[] } {
  const warnings: string[] = [];
  const unused = new Set(omitObjects);

  function select(entry: DumpEntry): DumpEntry[] {
    const omissions = omitObjects.filter((name) => isNamed(entry, name));
    if (omissions.length > 0 || NEVER_COPIED.has(entry.type)) {
      for (const name of omissions) unused.delete(name);
      warnings.push(`The fork has no ${describeEntry(entry)}.`);
      return [];
    }
    if (entry.type === "EVENT TRIGGER") {
      const problem = `Could not carry ${describeEntry(entry)}: only a superuser may own one.`;
      throw new HoldfastError("OBJECT_NOT_CARRIED", problem, { remedy: OMIT_REMEDY });
    }
    return [entry.type === "FOREIGN TABLE" ? asEmptyTable(entry) : entry];
  }

  /** So that the views and functions that read it still work. */
  function asEmptyTable(entry: DumpEntry): DumpEntry {
    const found = catalog.foreignTables.find(
      ({ relation }) => `${relation.schema}.${relation.name}` === entry.name,
    );
    if (!found) return entry;
    const columns = found.columns.map(({ name, declaredType }) => `${quote(name)} ${declaredType}`);
    warnings.push(`Foreign table "${nameOf(found.relation)}" is an empty table in the fork.`);
    return { ...entry, sql: `CREATE TABLE ${found.relation.sql} (${columns.join(", ")})` };
  }

  const selected = {
    preData: dump.preData.flatMap(select),
    postData: dump.postData.flatMap(select),
  };
  if (unused.size > 0) {
    const problem = `omitObjects names nothing in the source: ${listed([...unused])}.`;
    throw new HoldfastError("INVALID_INPUT", problem, { field: "omitObjects" });
  }
  return { ...selected, warnings };
}

export const describeEntry = ({ type, name }: DumpEntry): string =>
  `${type.toLowerCase()} "${name}"`;

function isNamed(entry: DumpEntry, name: string): boolean {
  const wanted = name.trim().toLowerCase();
  return [wanted, `public.${wanted}`].includes(entry.name.toLowerCase());
}

export function policyWarnings(relations: readonly RelationRow[]): string[] {
  const names = relations.filter((it) => it.forcesPolicies).map((it) => `"${nameOf(it)}"`);
  if (names.length === 0) return [];
  return [
    `Row-level security is forced on ${listed(names)}, ` +
      "so the fork's login sees only the rows that a policy shows it.",
  ];
}
