import { HoldfastError } from "@holdfast/registry-core";

/** SQLite's own words. They may quote a value, so they leave the driver only through `explain`. */
export class SqliteFailure extends Error {
  /** Such as `table "users"`. */
  readonly subject: string | undefined;

  constructor(message: string, subject: string | undefined) {
    super(message);
    this.subject = subject;
  }
}

export function notCarried(subject: string, reason: string, remedy: string): HoldfastError {
  const problem = `The ${subject} cannot be carried into a fork: ${reason}.`;
  return new HoldfastError("OBJECT_NOT_CARRIED", problem, { remedy });
}

export function unreadable(source: string, reason: string, remedy: string): HoldfastError {
  return new HoldfastError("SOURCE_UNREADABLE", `The source ${source} ${reason}.`, { remedy });
}

export function notADatabase(source: string): HoldfastError {
  return new HoldfastError("SOURCE_CORRUPT", `The source ${source} is not a SQLite database.`, {
    remedy:
      "Check the path. An encrypted or compressed database, or a dump, must be restored first.",
  });
}

export function constraintNotMet(subject: string, constraint: string): HoldfastError {
  const problem = `The fork's rows break a rule of the ${subject}: ${constraint}.`;
  return new HoldfastError("CONSTRAINT_NOT_MET", problem, {
    remedy: 'If a redacted field is the cause, redact another, or list the table under "exclude".',
  });
}

export function diskFull(): HoldfastError {
  return new HoldfastError("DISK_FULL", "The disk is full, so the fork was not made.", {
    remedy: "Free space in the data or temporary directory, or lower the sample rate.",
    retryable: true,
  });
}

/** Gives a failure of SQLite its code. The driver tells failures apart only by their wording. */
export function explain(error: unknown, source: string): unknown {
  if (!(error instanceof SqliteFailure)) return error;
  const { message, subject = "database" } = error;

  if (/constraint failed|^datatype mismatch|^cannot store/.test(message)) {
    return constraintNotMet(subject, message);
  }
  const lacking = /(no such|unknown) (module|function|collation|tokenizer).*/.exec(message);
  if (lacking) {
    const remedy = "Fork a copy of the source that does without it.";
    return notCarried(subject, `it needs what this SQLite lacks (${lacking[0]})`, remedy);
  }
  if (/is locked|locking protocol/.test(message)) {
    return new HoldfastError(
      "SOURCE_LOCKED",
      `The source ${source} is locked by another program.`,
      {
        remedy: "Try again when it has finished writing. In WAL mode, writers do not block a fork.",
        retryable: true,
      },
    );
  }
  if (/not a database|unsupported file format/.test(message)) return notADatabase(source);
  if (/image is malformed|malformed database|corrupt|vtable constructor failed/.test(message)) {
    const where = error.subject ? `, in its ${subject}` : "";
    return new HoldfastError("SOURCE_CORRUPT", `The source ${source} is corrupt${where}.`, {
      remedy: 'Run "PRAGMA integrity_check" on it, or restore it from a backup.',
    });
  }
  if (/disk is full/.test(message)) return diskFull();

  const reason = message.replace(/(['"]).*/s, "...");
  const problem = `SQLite failed on the ${subject} while forking ${source}: ${reason}.`;
  return new HoldfastError("FORK_FAILED", problem);
}
