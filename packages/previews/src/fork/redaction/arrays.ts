// Arrays in SQL's notation, `{a,"b c"}`, whose quoting would hide JSON and copies in their elements.
import type { Column, ColumnKind } from "../schema.js";

const ELEMENT = /"([^"\\]*(?:\\.[^"\\]*)*)"|[^{},"]+/gs;
const ELEMENT_KINDS = new Map<string, ColumnKind>([
  ["json", "json"],
  ["jsonb", "json"],
  ["uuid", "uuid"],
  ["inet", "other"],
  ["cidr", "other"],
]);

export const isArray = ({ kind, type }: Column): boolean => kind === "other" && type.endsWith("[]");

/** A column that could hold one of the array's elements. */
export function elementColumn({ name, type: arrayType }: Column): Column {
  const type = arrayType.slice(0, -"[]".length);
  return { name, type, kind: ELEMENT_KINDS.get(type) ?? "text", nullable: true };
}

export function elementsOf(literal: string): string[] {
  const present = [...literal.matchAll(ELEMENT)].filter(([written]) => written !== "NULL");
  return present.map(([written, quoted]) => textOf(written, quoted));
}

/** An element that stays the same keeps its spelling. */
export function mapElements(literal: string, change: (element: string) => string): string {
  return literal.replace(ELEMENT, (written, quoted: string | undefined) => {
    if (written === "NULL") return written;
    const element = textOf(written, quoted);
    const changed = change(element);
    return changed === element ? written : `"${changed.replace(/["\\]/g, "\\$&")}"`;
  });
}

const textOf = (written: string, quoted: string | undefined): string =>
  quoted?.replace(/\\(.)/gs, "$1") ?? written;
