import type { Findings } from "../findings.js";
import type { Place } from "../protocol.js";
import type { Reference } from "./references.js";

/** What the plugin cannot do without, and this host does not have. */
export interface Lacks {
  /** It cannot even be bundled. */
  isUnreadable: boolean;
  /** By specifier. */
  readonly exports: Map<string, Set<string>>;
  /** Dotted paths under `api`. */
  readonly members: Set<string>;
}

export interface SourceFile {
  readonly path: string;
  readonly references: readonly Reference[];
  readonly findings: Findings;
  readonly lacks: Lacks;
}

export function placeOf({ path }: SourceFile, { node }: Reference): Place {
  const { line = 1, column = 0 } = node.loc?.start ?? {};
  return { file: path, line, column: column + 1 };
}
