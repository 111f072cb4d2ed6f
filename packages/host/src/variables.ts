import { HoldfastError, isPlainObject } from "@holdfast/registry-core";

/** `$${NAME}` stands for the text `${NAME}` itself. */
const VARIABLE = /\$(\$?)\{([A-Z_][A-Z0-9_]*)\}/g;

export const KEY_VARIABLE = "HOLDFAST_SECRET_KEY";
export const NEW_KEY_VARIABLE = "HOLDFAST_NEW_SECRET_KEY";

export type Variables = Readonly<Record<string, string | undefined>>;

/** Gives a copy with each `${NAME}` in a string replaced. An unset or empty one is an error. */
export function expandVariables<T>(config: T, variables: Variables, source: string): T {
  function expand(value: unknown, path: string[]): unknown {
    if (Array.isArray(value)) {
      return value.map((item, index) => expand(item, [...path, `${index}`]));
    }
    if (isPlainObject(value)) {
      const members = Object.entries(value).map(([key, it]) => [key, expand(it, [...path, key])]);
      return Object.fromEntries(members);
    }
    if (typeof value !== "string") return value;
    return value.replace(VARIABLE, (text, escape: string, name: string) =>
      escape ? text.slice(1) : valueOf(name, path.join(".")),
    );
  }

  function valueOf(name: string, field: string): string {
    if (name === KEY_VARIABLE || name === NEW_KEY_VARIABLE) {
      const problem = `${source}: ${field} may not use ${name}, since plugins can read the config.`;
      throw new HoldfastError("INVALID_CONFIG", problem, {
        field,
        remedy: "Use another variable.",
      });
    }
    const value = variables[name];
    if (value) return value;
    const problem = `${source}: ${field} needs the environment variable ${name}, which is not set.`;
    const remedy = `Set it, or write $\${${name}} for the text itself.`;
    throw new HoldfastError("INVALID_CONFIG", problem, { field, remedy });
  }

  return expand(config, []) as T;
}
