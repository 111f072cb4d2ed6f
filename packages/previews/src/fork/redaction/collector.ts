import type { Cell } from "../schema.js";
import { isFieldName } from "./advice.js";
import { elementsOf, isArray } from "./arrays.js";
import { Scratch } from "./bytes.js";
import type { Fields } from "./fields.js";
import { JsonWalk, looksLikeJson, mayBeJson, unescaped } from "./json.js";
import type { ColumnPlan } from "./plan.js";
import { isNumeric, isTextual, takesText } from "./shapes.js";
import { CHANGED_KEY, type Values } from "./values.js";

export type CellVisitor = (cell: NonNullable<Cell>) => void;

/** The first pass: gathers the values of redacted columns and of redacted JSON members. */
export class Collector {
  /** Columns with a redacted member in text that is not quite JSON. */
  readonly malformed: Set<ColumnPlan> = new Set();
  private readonly scratch = new Scratch();

  constructor(
    readonly values: Values,
    readonly fields: Fields,
    private readonly followsKeys: boolean,
  ) {}

  visitorOf(plan: ColumnPlan): CellVisitor | undefined {
    const { column } = plan;
    if (plan.action !== "search") return (cell) => this.addRedacted(plan, cell);
    if (isArray(column) && takesText(column) && !column.generated) {
      return (cell) => {
        for (const element of elementsOf(String(cell))) this.addJson(plan, element, false);
      };
    }
    if (column.noJson || column.generated || !(isTextual(column) || column.flexible)) {
      return undefined;
    }
    return (cell) => this.addJson(plan, cell, false);
  }

  private addRedacted(plan: ColumnPlan, cell: NonNullable<Cell>): void {
    const { values } = this;
    const { column, family } = plan;
    if (typeof cell === "number" || typeof cell === "bigint") {
      values.addSecretNumber(String(cell));
      return;
    }
    if (column.kind === "boolean") return;
    this.addJson(plan, cell, true);
    if (column.kind === "json") return;

    if (typeof cell !== "string") values.addSecret(cell);
    else if (isNumeric(column)) values.addSecretNumber(family.spellingOf(cell));
    else if (isArray(column)) this.addElements(plan, cell);
    else {
      values.addSecret(cell);
      // No handle may equal the value in the eyes of the collation, either.
      if (family.ignoresCase) values.add(family.fold(family.spellingOf(cell)));
      if (this.followsKeys) values.add(cell, CHANGED_KEY);
    }
  }

  private addElements(plan: ColumnPlan, literal: string): void {
    for (const element of elementsOf(literal)) {
      this.values.addSecret(element);
      this.addJson(plan, element, true);
    }
  }

  private addJson(plan: ColumnPlan, cell: NonNullable<Cell>, inside: boolean): void {
    if (typeof cell === "number" || typeof cell === "bigint") return;
    const isDeclared = plan.column.kind === "json";
    if (!isDeclared && !mayBeJson(cell)) return;
    const end = this.scratch.load(cell);
    if (!isDeclared && !looksLikeJson(this.scratch.bytes, 0, end)) return;

    const walk = new CollectingWalk(this.scratch.bytes, end, 0, this);
    const isJson = walk.walk(0, inside);
    if (inside && isDeclared && !isJson) this.values.addSecret(cell);
    if (inside || !walk.metRedacted) return;
    plan.hasRedactedMembers = true;
    if (!isJson) this.malformed.add(plan);
  }
}

class CollectingWalk extends JsonWalk {
  metRedacted = false;

  constructor(
    bytes: Buffer,
    end: number,
    depth: number,
    private readonly collector: Collector,
  ) {
    super(bytes, end, depth);
  }

  protected isRedacted(start: number, end: number, escaped: boolean): boolean {
    const redacted = this.collector.fields.matchesMember(this.bytes, start, end, escaped);
    this.metRedacted ||= redacted;
    return redacted;
  }

  protected onName(start: number, end: number, escaped: boolean, inside: boolean): void {
    if (!inside) return;
    const name = this.textAt(start, end, escaped);
    if (!isFieldName(name)) this.collector.values.addSecret(name);
  }

  protected onString(start: number, end: number, escaped: boolean, inside: boolean): void {
    if (inside) this.collector.values.addSecret(this.textAt(start, end, escaped));
    // JSON within a string has escaped quotes, if it has any member or string at all.
    if (!escaped) return;
    const inner = Buffer.from(unescaped(this.bytes, start, end));
    if (!looksLikeJson(inner, 0, inner.length)) return;
    const walk = new CollectingWalk(inner, inner.length, this.depth + 1, this.collector);
    walk.walk(0, inside);
    this.metRedacted ||= walk.metRedacted;
  }

  protected onNumber(start: number, end: number, inside: boolean): void {
    if (inside) this.collector.values.addSecretNumber(this.textAt(start, end, false));
  }

  protected onRedacted(): void {}

  private textAt(start: number, end: number, escaped: boolean): string {
    return escaped ? unescaped(this.bytes, start, end) : this.bytes.toString("utf8", start, end);
  }
}
