import type { Attributes } from "@opentelemetry/api";
import type { Generation, Secrets } from "@holdfast/registry-core";

export const PLUGIN = "holdfast.plugin.id";
export const PLUGINS = "holdfast.plugin.ids";
export const GENERATION = "holdfast.plugin.generation";
export const LABEL = "holdfast.call.label";
export const OUTCOME = "holdfast.outcome";
export const ERROR_TYPE = "error.type";

/** OpenTelemetry's word for a value that is not among the known ones. */
const OTHER = "_OTHER";
const MAX_LABELS = 500;
const MAX_ERROR_TYPES = 100;
const MAX_LENGTH = 120;
const CODE = /^[A-Za-z_]{1,48}$/;

/** Keeps the values of attributes few, short and free of known secrets. */
export class Vocabulary {
  readonly #labels = new Set<string>();
  readonly #errorTypes = new Set<string>();
  readonly #secrets: Secrets;

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  label(label: string): string {
    return this.#admit(this.#labels, MAX_LABELS, label);
  }

  /** Never the message, which may quote a user. */
  errorType(error: unknown): string {
    const code = codeOf(error);
    return code === undefined ? OTHER : this.#admit(this.#errorTypes, MAX_ERROR_TYPES, code);
  }

  #admit(known: Set<string>, limit: number, text: string): string {
    if (known.has(text)) return text;
    const safe = this.#secrets.redact(text).slice(0, MAX_LENGTH);
    if (known.size < limit) known.add(safe);
    return known.has(safe) ? safe : OTHER;
  }
}

function codeOf(error: unknown): string | undefined {
  try {
    const { code, name } = error as { code?: unknown; name?: unknown };
    return [code, name].find((it): it is string => typeof it === "string" && CODE.test(it));
  } catch {
    // A plugin may throw anything, such as null.
    return undefined;
  }
}

/** For spans only: generations are numbered without end, so no metric may carry one. */
export function spanAttributesOf(generations: readonly Generation[]): Attributes {
  const [first] = generations;
  if (!first) return {};
  const attributes: Attributes = { [PLUGIN]: first.plugin.id, [GENERATION]: first.id };
  if (generations.length > 1) attributes[PLUGINS] = generations.map(({ plugin }) => plugin.id);
  return attributes;
}
