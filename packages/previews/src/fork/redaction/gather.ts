import type { CellBatch } from "../driver.js";
import type { Schema, Table } from "../schema.js";
import type { ColumnRedaction } from "../types.js";
import { adviseOn, isFieldName } from "./advice.js";
import { type CellVisitor, Collector } from "./collector.js";
import type { Algorithm } from "./dictionary.js";
import { DigestSet } from "./digests.js";
import { inColumn } from "./errors.js";
import { Fields } from "./fields.js";
import { Handles } from "./handles.js";
import { isSurveyed, KeySurvey } from "./key-survey.js";
import { Matcher } from "./matcher.js";
import { type ColumnPlan, planColumns } from "./plan.js";
import { Rewriter } from "./rewriter.js";
import { TEXT_SHAPE } from "./shapes.js";
import { Transforms } from "./transforms.js";
import type { ReadColumns, Redaction, RedactionRequest } from "./types.js";
import { Values } from "./values.js";

export interface GatherOptions {
  /** There are no foreign keys: a JSON string or member name that equals a key refers to it. */
  readonly followsKeys?: boolean;
}

type Pass = (visitorOf: (plan: ColumnPlan) => CellVisitor | undefined) => Promise<void>;

/** Reads the source for all that must not reach the fork, and says what to do with each column. */
export async function gatherRedaction(
  schema: Schema,
  request: RedactionRequest,
  read: ReadColumns,
  { followsKeys = false }: GatherOptions = {},
): Promise<Redaction> {
  const { signal } = request;
  const fields = new Fields(request.redact);
  const plans = planColumns(schema, fields, request.settings.derivedKeys ?? []);
  const byTable = new Map(schema.tables.map(({ name }) => [name, [] as ColumnPlan[]]));
  for (const plan of plans) byTable.get(plan.table.name)!.push(plan);
  const pass: Pass = async (visitorOf) => {
    for (const table of schema.tables) {
      await visitTable(table, byTable.get(table.name)!, visitorOf, read);
    }
  };

  const values = new Values();
  const collector = new Collector(values, fields, followsKeys);
  await pass((plan) => collector.visitorOf(plan));
  let matcher = await Matcher.of(values.dictionary, signal);

  const memberNames = fields.memberNames.filter((name) => isShowable(name, matcher));
  const warnings = adviseOn(
    { plans, fields, memberNames, malformed: collector.malformed },
    request,
  );

  const gathered = values.secretsAdded;
  if (gathered > 0) {
    await findDerivedKeys(new KeySurvey(values, matcher, followsKeys), values, pass, signal);
    if (values.secretsAdded > gathered) matcher = await Matcher.of(values.dictionary, signal);
  }

  const handles = new Handles(values, matcher);
  const rewriter = new Rewriter(values, fields, matcher, handles.of(TEXT_SHAPE), followsKeys);
  const transforms = new Transforms(values, handles, rewriter);
  return {
    warnings,
    describe: (table) => byTable.get(table.name)!.flatMap(describeColumn),
    holdsValue(text) {
      const bytes = Buffer.from(text);
      return matcher.findSubstring(bytes, 0, bytes.length);
    },
    transformOf(table, name) {
      return transforms.of(byTable.get(table.name)!.find(({ column }) => column.name === name)!);
    },
  };
}

async function findDerivedKeys(
  survey: KeySurvey,
  values: Values,
  pass: Pass,
  signal: AbortSignal | undefined,
): Promise<void> {
  await pass((plan) => (isSurveyed(plan) ? survey.encodingVisitor(plan) : undefined));

  // A digest of every secret is the dearest step, so it waits for a key that looks like one.
  const sets = new Map<Algorithm, DigestSet>();
  for (const algorithm of new Set([...survey.digestsWanted.values()].flatMap((set) => [...set]))) {
    sets.set(algorithm, await DigestSet.of(values.dictionary, algorithm, signal));
  }
  await pass((plan) =>
    survey.digestsWanted.get(plan)?.size ? survey.digestVisitor(plan, sets) : undefined,
  );
}

async function visitTable(
  table: Table,
  plans: readonly ColumnPlan[],
  visitorOf: (plan: ColumnPlan) => CellVisitor | undefined,
  read: ReadColumns,
): Promise<void> {
  if (table.rows === 0) return;
  const visits = plans.flatMap((plan) => {
    const visit = visitorOf(plan);
    return visit ? [{ plan, visit }] : [];
  });
  if (visits.length === 0) return;

  const columns = visits.map(({ plan }) => plan.column.name);
  for await (const batch of read(table, columns)) {
    for (const [column, { plan, visit }] of visits.entries()) {
      try {
        visitColumn(batch, column, visit);
      } catch (error) {
        throw inColumn(plan.label, error);
      }
    }
  }
}

function visitColumn(batch: CellBatch, column: number, visit: CellVisitor): void {
  for (let row = 0; row < batch.rows; row++) {
    const cell = batch.get(row, column);
    if (cell !== null) visit(cell);
  }
}

/** A member's name can be data, and no message may hold a redacted value. */
function isShowable(name: string, matcher: Matcher): boolean {
  const bytes = Buffer.from(name);
  return isFieldName(name) && !matcher.findInKey(bytes, 0, bytes.length);
}

function describeColumn({ column, action, hasRedactedMembers }: ColumnPlan): ColumnRedaction[] {
  if (column.generated) return [];
  if (action !== "search") return [{ column: column.name, action }];
  return hasRedactedMembers ? [{ column: column.name, action: "members" }] : [];
}
