import { HoldfastError } from "@holdfast/registry-core";

/** Why a value cannot be redacted. Whoever knows its column says so with `inColumn`. */
export class Obstacle extends Error {
  constructor(
    problem: string,
    readonly remedy: string,
  ) {
    super(problem);
  }
}

export function inColumn(label: string, error: unknown): unknown {
  if (!(error instanceof Obstacle)) return error;
  return new HoldfastError("REDACTION_IMPOSSIBLE", `Cannot redact ${label}: ${error.message}.`, {
    field: "redact",
    remedy: error.remedy,
  });
}
