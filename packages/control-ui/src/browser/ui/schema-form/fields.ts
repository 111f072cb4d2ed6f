import {
  type Choice,
  choicesOf,
  type FieldHint,
  HINT,
  hintAt,
  type Hints,
  isObject,
  labelFromKey,
  resolve,
  type Schema,
  textOf,
} from "./schema.js";

// Past these, an object is edited as JSON, so that a schema that refers to itself has an end.
const MAX_DEPTH = 5;
const MAX_GROUPS = 200;

interface Common {
  /** For the element, unique in the document. */
  readonly id: string;
  readonly path: readonly string[];
  readonly schema: Schema;
  readonly hint: FieldHint;
  readonly label: string;
  readonly required: boolean;
  readonly sensitive: boolean;
  /** What it gives until it is touched. */
  readonly initial: unknown;
  touched: boolean;
  problem?: string | undefined;
}

export interface TextField extends Common {
  readonly kind: "text";
  readonly syntax: "string" | "number" | "json";
  text: string;
  multiline: boolean;
  /** A blank secret is kept, so it takes this to remove one. */
  cleared: boolean;
}

export interface ChoiceField extends Common {
  readonly kind: "choice" | "flag";
  readonly choices: readonly Choice[];
  chosen: unknown;
}

export interface ListField extends Common {
  readonly kind: "list";
  items: Field[];
  newItem(): Field;
}

export interface GroupField extends Common {
  readonly kind: "group";
  readonly members: ReadonlyMap<string, Field>;
  /** The values that the schema does not name, as one JSON object. */
  readonly others: TextField | undefined;
}

export type Field = TextField | ChoiceField | ListField | GroupField;

type Place = Pick<Common, "path" | "required" | "sensitive">;

let lastId = 0;

/** The draft of a form: a tree of fields, each holding what has been typed into it. */
export function fieldsFor(root: unknown, value: unknown, hints: Hints): Field {
  let groups = 0;
  return build(root, value, { path: [], required: true, sensitive: false });

  function build(written: unknown, initial: unknown, place: Place): Field {
    const schema = resolve(written, root);
    const hint = { ...(schema[HINT] as FieldHint), ...hintAt(hints, place.path) };
    const common = describe(schema, initial, place, hint);
    const shown = initial ?? schema.default;
    const canNest = place.path.length < MAX_DEPTH && groups < MAX_GROUPS && initial !== null;

    if (canNest && isGroup(schema) && isObject(shown ?? {})) return group(common);
    if (canNest && isList(schema) && Array.isArray(shown ?? [])) return list(common);
    return leaf(common);
  }

  function group(common: Common): GroupField {
    groups++;
    const { schema, path, sensitive } = common;
    const given = new Map(Object.entries(common.initial ?? schema.default ?? {}));
    const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
    const members = new Map<string, Field>();
    for (const [key, member] of Object.entries(schema.properties ?? {})) {
      const place = { path: [...path, key], required: required.includes(key), sensitive };
      members.set(key, build(member, given.get(key), place));
      given.delete(key);
    }

    const hasOthers = given.size > 0 || !!(schema.additionalProperties || schema.patternProperties);
    const rest = given.size > 0 ? Object.fromEntries(given) : undefined;
    const place = { path, required: false, sensitive };
    const about = describe({ type: "object" }, rest, place, { label: "Other fields" });
    return { ...common, kind: "group", members, others: hasOthers ? text(about) : undefined };
  }

  function list(common: Common): ListField {
    const { schema, path, sensitive } = common;
    const place = { path: [...path, "*"], required: true, sensitive };
    const item = (initial: unknown): Field => build(schema.items, initial, place);
    const given = (common.initial ?? schema.default ?? []) as unknown[];
    return { ...common, kind: "list", items: given.map(item), newItem: () => item(undefined) };
  }
}

function describe(schema: Schema, initial: unknown, place: Place, hint: FieldHint): Common {
  const isMarked = !!(hint.sensitive || schema["x-sensitive"] || schema.writeOnly);
  const label = textOf(hint.label ?? schema.title ?? labelFromKey(place.path.at(-1) ?? "value"));
  const sensitive = place.sensitive || isMarked;
  const id = `field-${++lastId}`;
  return { ...place, id, schema, hint, label, sensitive, initial, touched: false };
}

function isGroup({ type, properties, additionalProperties }: Schema): boolean {
  const hasMembers = isObject(properties) && Object.keys(properties).length > 0;
  return (type ?? "object") === "object" && (hasMembers || additionalProperties === false);
}

function isList({ type, items, prefixItems }: Schema): boolean {
  return type === "array" && isObject(items) && !prefixItems;
}

function leaf(common: Common): TextField | ChoiceField {
  const { schema, initial, sensitive } = common;
  const isFlag = schema.type === "boolean" && typeof (initial ?? false) === "boolean";
  if (isFlag && !sensitive) return { ...common, kind: "flag", choices: [], chosen: initial };

  const choices = choicesOf(schema);
  if (!choices || sensitive) return text(common);
  const isStray = initial !== undefined && !choices.some(({ value }) => value === initial);
  if (isStray) choices.push({ value: initial, label: textOf(initial) });
  return { ...common, kind: "choice", choices, chosen: initial };
}

function text(common: Common): TextField {
  const { schema, initial, sensitive } = common;
  const syntax = syntaxOf(schema);
  let shown = "";
  if (initial !== undefined && !sensitive) {
    shown = syntax === "json" ? JSON.stringify(initial, null, 2) : textOf(initial);
  }
  const multiline = (syntax === "json" && !sensitive) || shown.includes("\n");
  return { ...common, kind: "text", syntax, text: shown, multiline, cleared: false };
}

function syntaxOf({ type }: Schema): TextField["syntax"] {
  if (type === "string") return "string";
  return type === "number" || type === "integer" ? "number" : "json";
}

export function childrenOf(field: Field): Field[] {
  if (field.kind === "list") return field.items;
  if (field.kind !== "group") return [];
  return [...field.members.values(), ...(field.others ? [field.others] : [])];
}

/** The field and all below it, in the order of the page. */
export function allIn(field: Field): Field[] {
  return [field, ...childrenOf(field).flatMap(allIn)];
}
