import type { RelationRow } from "./catalog-queries.js";
import { nameOf } from "./catalog.js";
import type { Session } from "./session.js";

export interface SequencePosition {
  readonly relation: RelationRow;
  readonly value: bigint;
  /** False if `value` is the next to be given out, rather than the last. */
  readonly used: boolean;
}

/** The numeric columns that own a sequence, or whose default calls it. */
const FED_COLUMNS = `
  SELECT DISTINCT fed.relation::regclass::text AS table, quote_ident(a.attname) AS column
  FROM (
    SELECT refobjid, refobjsubid FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND objid = $1::regclass AND deptype IN ('a', 'i')
    UNION
    SELECT adrelid, adnum FROM pg_depend JOIN pg_attrdef d ON d.oid = objid
    WHERE classid = 'pg_attrdef'::regclass AND refobjid = $1::regclass
  ) fed (relation, number)
  JOIN pg_attribute a ON a.attrelid = fed.relation AND a.attnum = fed.number
  JOIN pg_type t ON t.oid = a.atttypid
  WHERE coalesce(nullif(t.typbasetype, 0), t.oid) = ANY ('{int2, int4, int8, numeric}'::regtype[])`;

export async function readSequences(
  source: Session,
  relations: readonly RelationRow[],
): Promise<SequencePosition[]> {
  const positions: SequencePosition[] = [];
  for (const relation of relations.filter(({ kind }) => kind === "S")) {
    const [row] = await source.query<{ value: string; used: boolean }>(
      `read sequence "${nameOf(relation)}"`,
      `SELECT last_value AS value, is_called AS used FROM ${relation.sql}`,
    );
    positions.push({ relation, value: BigInt(row!.value), used: row!.used });
  }
  return positions;
}

/** Moves a sequence past both its position in the source and the fork's values (PV-52). */
export async function resumeSequence(fork: Session, position: SequencePosition): Promise<void> {
  const { relation, value, used } = position;
  const doing = `resume sequence "${nameOf(relation)}"`;
  const [sequence] = await fork.query<{ rises: boolean; min: string; max: string }>(
    doing,
    `SELECT seqincrement > 0 AS rises, seqmin AS min, seqmax AS max
     FROM pg_sequence WHERE seqrelid = to_regclass($1)`,
    [relation.sql],
  );
  if (!sequence) return;
  const { rises, min, max } = sequence;
  const fed = await fork.query<{ table: string; column: string }>(doing, FED_COLUMNS, [
    relation.sql,
  ]);
  // Values outside the sequence's range can never clash with it.
  const furthest = fed.map(
    ({ table, column }) =>
      `(SELECT ${rises ? "max" : "min"}(${column})::bigint FROM ${table}
        WHERE ${column} BETWEEN ${rises ? value : min} AND ${rises ? max : value})`,
  );
  await fork.query(
    doing,
    `SELECT setval($1::regclass, coalesce(taken, $2), taken IS NOT NULL OR $3)
     FROM (SELECT ${rises ? "greatest" : "least"}(${["NULL::bigint", ...furthest].join(", ")}))
       AS fork (taken)`,
    [relation.sql, String(value), used],
  );
}
