/** A foreign key that the schema does not declare. Names match in any letter case. */
export interface Reference {
  readonly table: string;
  readonly columns: readonly string[];
  readonly parent: string;
  /** The parent's primary key by default. */
  readonly parentColumns?: readonly string[];
}

/** A source Yard's settings for its forks. */
export interface ForkSettings {
  readonly references?: readonly Reference[];
  /**
   * Per table, the link whose parent decides sampling: its column or columns, its constraint's
   * name or its parent table. `null` makes the table draw its own rows.
   */
  readonly owners?: Readonly<Record<string, string | readonly string[] | null>>;
  readonly keepAll?: readonly string[];
  readonly exclude?: readonly string[];
  /** As `table.column`. */
  readonly derivedKeys?: readonly string[];
}

export interface ForkRequest {
  /** Seeds the sample. Keys that differ only in letter case give the same one. */
  readonly key: string;
  readonly redact: readonly string[];
  /** The caller named no fields, so matching nothing is only a warning (PV-37). */
  readonly redactIsDefault: boolean;
  readonly sampleRate: number;
  readonly settings: ForkSettings;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: ForkProgress) => void;
}

export interface ForkProgress {
  readonly phase: "gathering" | "sampling" | "copying" | "finishing";
  readonly table?: string;
  /** Rows of this phase, over all tables. `total` grows while gathering, and is 0 while finishing. */
  readonly done: number;
  readonly total: number;
}

export interface TablePlan {
  readonly table: string;
  readonly mode: "drawn" | "owned" | "keepAll" | "exclude";
  /** For an owned table, the link that it follows. */
  readonly owner?: { readonly columns: readonly string[]; readonly parent: string };
  /** Rows in the source. */
  readonly source: number;
  readonly redactions: readonly ColumnRedaction[];
}

export interface ColumnRedaction {
  readonly column: string;
  /** `members`: the named members of its JSON are deleted. */
  readonly action: "null" | "handle" | "members";
}

/** `kept` is `drawn + added - dropped`. */
export interface TableReport extends TablePlan {
  readonly drawn: number;
  /** Not drawn, but referenced by a kept row. */
  readonly added: number;
  /** Drawn, but left out for want of a parent. */
  readonly dropped: number;
  readonly kept: number;
  /** Kept, with a reference set to null for want of a parent. */
  readonly nulled: number;
}

/** What a fork holds or, from a dry run, would hold. It has no value from the source. */
export interface ForkReport {
  readonly tables: readonly TableReport[];
  readonly warnings: readonly string[];
}
