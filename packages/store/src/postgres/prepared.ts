import type { QueryConfig } from "pg";

export interface PreparedCall {
  readonly statement: QueryConfig;
  readonly values: unknown[];
}

export type Prepared = (values: unknown[]) => PreparedCall;

export type Query = QueryConfig | PreparedCall;

/** A statement that each connection parses only once. */
export function prepared(name: string, text: string): Prepared {
  // At each call the driver slowly copies a query's own properties, but not those it inherits.
  const statement = Object.create({ name, text }) as QueryConfig;
  return (values) => ({ statement, values });
}
