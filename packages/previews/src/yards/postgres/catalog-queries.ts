/** The user's own schemas, for a query in which `n` is the namespace. */
export const IN_USER_SCHEMA = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`;

/** An extension makes its own objects, in the fork too. */
export const notFromExtension = (catalog: string, oid: string): string => `NOT EXISTS (
  SELECT FROM pg_depend e
  WHERE e.classid = '${catalog}'::regclass AND e.objid = ${oid} AND e.deptype = 'e')`;

const columnNames = (relation: string, numbers: string): string => `ARRAY(
  SELECT a.attname::text FROM unnest(${numbers}) WITH ORDINALITY k (number, place)
  JOIN pg_attribute a ON a.attrelid = ${relation} AND a.attnum = k.number ORDER BY k.place)`;

const rootOf = (relation: string): string =>
  `coalesce(pg_partition_root(${relation})::oid, ${relation})`;

/** The partitions that hold a relation's rows; none if it is not part of a partitioned table. */
const leavesOf = (relation: string): string =>
  `ARRAY(SELECT relid::text FROM pg_partition_tree(${relation}) WHERE isleaf)`;

export interface RelationRow {
  oid: number;
  schema: string;
  name: string;
  /** Qualified and quoted. */
  sql: string;
  /** Ordinary, partitioned or foreign table, or sequence. */
  kind: "r" | "p" | "f" | "S";
  isPartition: boolean;
  leaves: string[];
  readable: boolean;
  hidesRows: boolean;
  forcesPolicies: boolean;
}

export const RELATIONS = `
  SELECT c.oid, n.nspname AS schema, c.relname AS name, c.oid::regclass::text AS sql,
    c.relkind AS kind, c.relispartition AS "isPartition", ${leavesOf("c.oid")} AS leaves,
    has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
    row_security_active(c.oid) AS "hidesRows",
    c.relrowsecurity AND c.relforcerowsecurity AS "forcesPolicies"
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f', 'S') AND ${IN_USER_SCHEMA}
    AND ${notFromExtension("pg_class", "c.oid")}
  ORDER BY n.nspname, c.relname`;

export interface ColumnRow {
  relation: number;
  name: string;
  declaredType: string;
  /** These three are of the type beneath any domains. */
  type: string;
  typeName: string;
  modifier: number;
  notNull: boolean;
  generated: boolean;
  enumerated: boolean;
  /** Set if different bytes can be equal under it. */
  looseCollation: string | null;
}

export const COLUMNS = `
  WITH RECURSIVE layer AS (
    SELECT attrelid, attnum, atttypid AS type, atttypmod AS modifier, attnotnull AS required
    FROM pg_attribute WHERE attrelid = ANY ($1) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT l.attrelid, l.attnum, t.typbasetype, t.typtypmod, l.required OR t.typnotnull
    FROM layer l JOIN pg_type t ON t.oid = l.type AND t.typtype = 'd')
  SELECT a.attrelid AS relation, a.attname AS name,
    format_type(a.atttypid, a.atttypmod) AS "declaredType",
    format_type(l.type, l.modifier) AS type, t.typname AS "typeName", l.modifier,
    l.required OR EXISTS (
      SELECT FROM pg_partition_tree(a.attrelid) part
      JOIN pg_attribute pa ON pa.attrelid = part.relid AND pa.attname = a.attname
      WHERE pa.attnotnull) AS "notNull",
    a.attgenerated <> '' AS generated,
    EXISTS (SELECT FROM pg_enum WHERE enumtypid IN (t.oid, t.typelem)) AS enumerated,
    (SELECT c.oid::regcollation::text FROM pg_collation c
     WHERE c.oid = a.attcollation AND NOT c.collisdeterministic) AS "looseCollation"
  FROM layer l JOIN pg_attribute a USING (attrelid, attnum)
  JOIN pg_type t ON t.oid = l.type AND t.typtype <> 'd'
  ORDER BY a.attrelid, a.attnum`;

export interface UniqueRow {
  root: number;
  name: string;
  primary: boolean;
  columns: string[];
  /** What its expressions read. */
  expressionColumns: string[];
  nullsClash: boolean;
}

export const UNIQUE_KEYS = `
  SELECT ${rootOf("i.indrelid")} AS root, c.relname AS name,
    i.indisprimary AND i.indrelid = ${rootOf("i.indrelid")} AS primary,
    ${columnNames("i.indrelid", "(i.indkey::int2[])[0:i.indnkeyatts - 1]")} AS columns,
    ARRAY(
      SELECT a.attname::text FROM pg_attribute a
      WHERE a.attrelid = i.indrelid AND i.indexprs::text LIKE '%:varattno ' || a.attnum || ' %'
      ORDER BY a.attnum) AS "expressionColumns",
    coalesce((to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false) AS "nullsClash"
  FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE (i.indisunique OR i.indisexclusion) AND NOT c.relispartition AND ${IN_USER_SCHEMA}
  ORDER BY c.relname`;

export interface ForeignKeyRow {
  root: number;
  leaves: string[];
  name: string;
  columns: string[];
  parentRoot: number;
  parentLeaves: string[];
  parentColumns: string[];
  matchFull: boolean;
  validated: boolean;
}

export const FOREIGN_KEYS = `
  SELECT ${rootOf("conrelid")} AS root, ${leavesOf("conrelid")} AS leaves, conname AS name,
    ${columnNames("conrelid", "conkey")} AS columns,
    ${rootOf("confrelid")} AS "parentRoot", ${leavesOf("confrelid")} AS "parentLeaves",
    ${columnNames("confrelid", "confkey")} AS "parentColumns",
    confmatchtype = 'f' AS "matchFull", convalidated AS validated
  FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 ORDER BY conname, conrelid`;
