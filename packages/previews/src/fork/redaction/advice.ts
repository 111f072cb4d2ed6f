import { HoldfastError } from "@holdfast/registry-core";
import { foldName, nearestName } from "../names.js";
import type { Fields } from "./fields.js";
import type { ColumnPlan } from "./plan.js";
import type { RedactionRequest } from "./types.js";

const PERSONAL = new RegExp(
  `(^| )(${[
    "e ?mails?|(tele|cell)?phones?|mobile|fax",
    "address(es)?|street|post(al)? ?code|zip( ?code)?|ip",
    "(first|last|middle|full|given|family|maiden|sur|user|nick) ?name",
    "birth ?(date|day)?|dob|gender|ssn|social security|passport|national id|tax id",
    "iban|card number|credit card|salary|password|passwd|secret|token|api key",
    "latitude|longitude|participant ?dids?",
  ].join("|")})( |$)`,
);

/** In these tables, a column called just `name` is a person's. */
const PEOPLE =
  /(^|[._ ])((customer|user|person|employee|contact|member|patient|student|client)s?|people|staff)$/i;

function looksPersonal(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
  return PERSONAL.test(words.replace(/[^a-z]+/g, " "));
}

/** Whether a member's name reads as part of a structure. One that does not is taken for data. */
export const isFieldName = (name: string): boolean => /^[$@]?[\p{L}_ -]{1,40}\d?$/u.test(name);

export interface Findings {
  readonly plans: readonly ColumnPlan[];
  readonly fields: Fields;
  /** Names of JSON members that are safe to show. */
  readonly memberNames: readonly string[];
  readonly malformed: ReadonlySet<ColumnPlan>;
}

/** Throws for an entry that the caller named and that matches nothing (PV-37). */
export function adviseOn(findings: Findings, request: RedactionRequest): string[] {
  const { plans, malformed } = findings;
  return [
    ...checkEntries(findings, request.redactIsDefault),
    ...plans
      .filter(({ column, action }) => column.generated && action !== "search")
      .map(({ label }) => `${label} is generated, so it is rebuilt: redact the columns it reads.`),
    ...[...malformed].map(
      ({ label }) =>
        `${label} has a redacted member in text that is not valid JSON; members after the fault stay.`,
    ),
    ...personalWarnings(findings, request.settings.exclude ?? []),
  ];
}

function checkEntries({ plans, fields, memberNames }: Findings, isDefault: boolean): string[] {
  const unmatched = fields.unmatched();
  if (unmatched.length === 0) return [];
  const list = unmatched.map((entry) => `"${entry}"`).join(", ");
  if (isDefault) return [`No field is named ${list}, the default, so nothing is redacted.`];

  const names = [...plans.flatMap(({ column, label }) => [column.name, label]), ...memberNames];
  const guesses = unmatched.flatMap((entry) => nearestName(entry, names) ?? []);
  throw new HoldfastError("INVALID_INPUT", `No column or JSON member matches ${list} in redact.`, {
    field: "redact",
    remedy:
      guesses.length > 0
        ? `Did you mean ${guesses.map((name) => `"${name}"`).join(", ")}?`
        : "Give a field's name, or table.column.",
  });
}

function personalWarnings(
  { plans, fields, memberNames }: Findings,
  exclude: readonly string[],
): string[] {
  const excluded = new Set(exclude.map(foldName));
  const columns = plans
    .filter(({ action, table }) => action === "search" && !excluded.has(foldName(table.name)))
    .filter(({ column, family }) => column.kind !== "boolean" && family.roots.includes(column))
    .filter(
      ({ table, column }) =>
        looksPersonal(column.name) || (foldName(column.name) === "name" && PEOPLE.test(table.name)),
    )
    .map(({ label }) => label);
  const members = memberNames
    .filter((name) => looksPersonal(name) && !fields.wants(name))
    .map((name) => `the JSON member "${name}"`);
  const all = [...columns, ...members];
  return all.length === 0 ? [] : [`Not redacted, but may be personal: ${all.join(", ")}.`];
}
