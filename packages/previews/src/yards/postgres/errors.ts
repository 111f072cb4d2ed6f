import { HoldfastError, isHoldfastError, messageOf } from "@holdfast/registry-core";
import type { DatabaseError } from "pg";

/** What was being done, to finish "Could not ...", and the code for failures that have no other. */
export interface Step {
  readonly doing: string;
  readonly code: string;
  /** Takes the place of `code` if the connection or the server is at fault. */
  readonly passingCode?: string | undefined;
  readonly remedy?: string | undefined;
}

/** SQLSTATE classes whose messages speak of objects and of the server, never of values. */
const SAFE_CLASSES = /^(08|0A|0L|25|28|2B|3D|3F|40|42|53|54|55|57|58)/;
const CONSTRAINT_PROBLEMS: Record<string, string> = {
  "23502": "a null breaks a NOT NULL constraint",
  "23503": "a row breaks a foreign key",
  "23505": "rows break a unique key",
  "23514": "a row breaks a check constraint or fits no partition",
  "23P01": "rows break an exclusion constraint",
};
const KNOWN_STATES: [RegExp, { code: string; retryable?: true; remedy: string }][] = [
  [/^53100/, { code: "DISK_FULL", retryable: true, remedy: "Free space on the server." }],
  [
    /^(55P03|40P01)/,
    { code: "SOURCE_LOCKED", retryable: true, remedy: "Try again once its lock is released." },
  ],
  [/^XX00[12]/, { code: "SOURCE_CORRUPT", remedy: "The server's log says what is damaged." }],
  [
    /^2[23]/,
    {
      code: "CONSTRAINT_NOT_MET",
      remedy: "If a redacted column is involved, redact another or exclude the table.",
    },
  ],
];

export function stateOf(error: unknown): string | undefined {
  return error instanceof Error && "severity" in error ? (error as DatabaseError).code : undefined;
}

/** The original is not kept as the cause: its detail and context quote rows. */
export function explain(error: unknown, step: Step): HoldfastError {
  if (isHoldfastError(error)) return error;
  const state = stateOf(error);
  const { passingCode = step.code } = step;
  if (state === undefined) {
    // A refused connection to a name with several addresses has a code but no message.
    const reason = error instanceof AggregateError ? error.errors[0] : error;
    const problem = `Could not ${step.doing}: ${messageOf(reason)}.`;
    return new HoldfastError(passingCode, problem, { retryable: true });
  }
  const problem = `Could not ${step.doing}: ${safeReason(error as DatabaseError, state)}.`;
  const known = KNOWN_STATES.find(([pattern]) => pattern.test(state))?.[1];
  const passing = /^(08|40|53|57)/.test(state);
  return new HoldfastError(known?.code ?? (passing ? passingCode : step.code), problem, {
    remedy: known?.remedy ?? (passing ? undefined : step.remedy),
    retryable: known?.retryable ?? passing,
    details: { sqlState: state },
  });
}

function safeReason(error: DatabaseError, state: string): string {
  // A function of the user's may raise any state, with any text.
  if (SAFE_CLASSES.test(state) && error.routine !== "exec_stmt_raise") return error.message;
  const names = (["constraint", "table", "column", "dataType"] as const)
    .filter((field) => error[field] !== undefined)
    .map((field) => `${field === "dataType" ? "type" : field} "${error[field]}"`);
  const problem = CONSTRAINT_PROBLEMS[state] ?? "the server's log has the reason";
  return `${problem} (${[...names, `SQLSTATE ${state}`].join(", ")})`;
}

/** The first few of many names. */
export function listed(names: readonly string[]): string {
  const shown = names.slice(0, 5).join(", ");
  return names.length > 5 ? `${shown} and ${names.length - 5} more` : shown;
}
