import type { Cell } from "../schema.js";
import { elementColumn, isArray, mapElements } from "./arrays.js";
import { Scratch } from "./bytes.js";
import { inColumn } from "./errors.js";
import { Family } from "./families.js";
import type { Handles } from "./handles.js";
import { BACKSLASH, looksLikeJson } from "./json.js";
import { foldsReferences } from "./key-survey.js";
import type { ColumnPlan } from "./plan.js";
import type { Rewriter } from "./rewriter.js";
import { isAddress, isNumeric, isTextArray, isTextual, takesText, TEXT_SHAPE } from "./shapes.js";
import type { CellTransform } from "./types.js";
import { CHANGED_KEY, SUBSTRING_LENGTH, type Values } from "./values.js";

type Transform = (cell: NonNullable<Cell>) => Cell;

/** A number, date, time or UUID: a text handle in the middle of it would not fit its type. */
const TYPED_VALUE = /^(?:[-+\d.: TZ]*|[0-9a-f-]{36})$/i;

/** Makes each column's transform, once gathering is over. */
export class Transforms {
  private readonly scratch = new Scratch();

  constructor(
    private readonly values: Values,
    private readonly handles: Handles,
    private readonly rewriter: Rewriter,
  ) {}

  of(plan: ColumnPlan): CellTransform | undefined {
    if (plan.column.generated) return undefined;
    if (plan.action === "null") return () => null;
    const transform = plan.action === "handle" ? this.toHandle(plan) : this.search(plan);
    if (!transform) return undefined;
    return (cell) => {
      try {
        return cell === null ? null : transform(cell);
      } catch (error) {
        throw inColumn(plan.label, error);
      }
    };
  }

  /** Replaces the whole cell. */
  private toHandle({ column, family }: ColumnPlan): Transform {
    const { values } = this;
    const handleOf = this.handles.of(family.shape ?? TEXT_SHAPE);
    const takesNumbers = family.columns.some(isNumeric);
    const takesArrays = isTextArray(column);
    return (cell) => {
      if (cell instanceof Uint8Array) return Buffer.from(handleOf(values.add(cell)));
      const spelling = family.spellingOf(cell);
      const handle = handleOf(
        family.ignoresCase
          ? values.addSpelling(spelling, family.fold(spelling))
          : values.add(spelling),
      );
      if (takesNumbers && typeof cell !== "string") return Number(handle);
      if (column.kind === "json") return `"${handle}"`;
      return takesArrays ? `{${handle}}` : handle;
    };
  }

  private search(plan: ColumnPlan): Transform | undefined {
    const { values } = this;
    const { columns } = plan.family;
    if (values.secretsAdded === 0 && !plan.hasRedactedMembers) return undefined;
    const maySpellSecret = columns.some(
      (column) =>
        takesText(column) ||
        column.flexible ||
        isAddress(column) ||
        (column.kind === "uuid" && values.mayHoldUuids),
    );
    if (!maySpellSecret) return undefined;
    if (isArray(plan.column) && !plan.family.isKey) return this.searchElements(plan);
    return columns.every(takesText) ? this.searchText(plan) : this.searchTyped(plan);
  }

  private searchElements(plan: ColumnPlan): Transform | undefined {
    const column = elementColumn(plan.column);
    const search = this.search({ ...plan, column, family: new Family([column], [column], false) });
    if (!search) return undefined;
    return (cell) => mapElements(String(cell), (element) => String(search(element)));
  }

  private searchTyped(plan: ColumnPlan): Transform {
    const { family } = plan;
    const toHandle = this.toHandle(plan);
    const searchText = this.searchText(plan);
    const holdsAddresses = isAddress(plan.column);
    const isLinkedToText = family.columns.some(isTextual);
    return (cell) => {
      if (cell instanceof Uint8Array) return searchText(cell);
      if (typeof cell !== "string" && !isLinkedToText) return cell;
      const spelling = family.spellingOf(cell);
      if (!holdsAddresses && !TYPED_VALUE.test(spelling)) return searchText(cell);
      const holdsSecret =
        this.holdsSubstring(spelling) ||
        (family.ignoresCase && this.holdsSubstring(family.fold(spelling)));
      return holdsSecret ? toHandle(cell) : cell;
    };
  }

  private holdsSubstring(text: string): boolean {
    const end = this.scratch.load(text);
    return this.rewriter.matcher.findSubstring(this.scratch.bytes, 0, end);
  }

  private searchText(plan: ColumnPlan): Transform {
    const { values, scratch } = this;
    const { family } = plan;
    const toHandle = this.toHandle(plan);
    const folds = foldsReferences(family);
    const readsNumbers = family.isKey && family.roots.some(({ kind }) => kind === "text");
    const mayChangeWhenShort = family.isKey || plan.hasRedactedMembers || this.rewriter.followsKeys;
    return (cell) => {
      const isBytes = cell instanceof Uint8Array;
      if (!isBytes && typeof cell !== "string" && !readsNumbers) return cell;
      const value =
        isBytes || !family.isKey ? (cell as string | Uint8Array) : family.spellingOf(cell);
      if (value.length < SUBSTRING_LENGTH && !mayChangeWhenShort) return cell;
      if (folds && typeof value === "string") {
        const changes = values.dictionary.has(values.find(family.fold(value)), CHANGED_KEY);
        return changes ? toHandle(cell) : cell;
      }

      const end = scratch.load(value);
      const mayBeEscaped =
        typeof value === "string" ? value.includes("\\") : value.includes(BACKSLASH);
      const bytes = this.rewrite(plan, scratch.bytes, end, mayBeEscaped);
      if (!bytes) return cell;
      const result = isBytes ? bytes : bytes.toString();
      // Only a short segment's handle is longer than what it replaces.
      const overflows = result.length > family.limit && result.length > value.length;
      return overflows ? toHandle(cell) : result;
    };
  }

  private rewrite(
    plan: ColumnPlan,
    bytes: Buffer,
    end: number,
    mayBeEscaped: boolean,
  ): Buffer | undefined {
    const { rewriter } = this;
    const isDeclaredJson = plan.column.kind === "json";
    let stripped: Buffer | undefined;
    if (isDeclaredJson || looksLikeJson(bytes, 0, end)) {
      const mayChange =
        mayBeEscaped ||
        plan.hasRedactedMembers ||
        rewriter.followsKeys ||
        rewriter.matcher.findSubstring(bytes, 0, end);
      if (!mayChange && (isDeclaredJson || !plan.family.isKey)) return undefined;
      const { result, isJson } = rewriter.json(bytes, end);
      if (isJson && isDeclaredJson) return result;
      stripped = result;
      if (stripped) [bytes, end] = [stripped, stripped.length];
    }
    const replaced = plan.family.isKey
      ? rewriter.key(bytes, 0, end)
      : rewriter.substrings(bytes, 0, end);
    return replaced ?? stripped;
  }
}
