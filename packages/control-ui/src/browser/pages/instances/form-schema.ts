import type { Json } from "@holdfast/registry-core";
import type { FieldSchema, InstanceTypeView, InstanceView } from "@holdfast/instance-services";
import { type FieldHint, HINT, isObject, type Schema } from "../../ui/schema-form/schema.js";
import { childPointer, isSecret } from "./secrets.js";

const FIXED = "It cannot be changed once the instance exists.";
const WHOLE = "It is one secret: to replace it, give all of it.";

type Messages = InstanceTypeView["messages"];

interface Subject {
  readonly messages: Messages;
  /** Absent in the form for a new one. */
  readonly instance: InstanceView | undefined;
  readonly isReadOnly: boolean;
}

/** A type's schema as the form takes it: in words, and with no default for the form to apply. */
export function formSchema(field: FieldSchema, subject: Subject, pointer = ""): Schema {
  const { default: _default, properties = {}, items, enum: _values, ...rest } = field;
  const { messages, instance, isReadOnly } = subject;
  const secret = isSecret(field);
  const isSet = instance?.secretPresence[pointer] === true;
  const isSealed = isSet && (field.type === "array" || field.type === "object");
  const isFixed = field["x-immutable"] === true;
  const notes = [descriptionOf(field, messages), isFixed && FIXED, isSealed && WHOLE];

  const hint: FieldHint = {
    help: notes.filter(Boolean).join(" "),
    advanced: uiOf(field).advanced === true,
    locked: isReadOnly || (isFixed && instance !== undefined && (isSet || !secret)),
    ...(secret && { placeholder: "Not set" }),
    ...(isSet && { sensitive: true }),
  };
  const title = titleOf(field, messages);
  const own = { ...rest, ...choicesIn(field, messages), title, [HINT]: hint };
  // The page has none of its members, so there are no fields to show for them.
  if (isSealed) return { type: field.type, title, [HINT]: hint };
  if (items) return { ...own, items: formSchema(items, subject, `${pointer}/*`) };
  if (field.type !== "object") return own;

  const members = Object.entries(properties).map(([name, member]) => [
    name,
    formSchema(member, subject, childPointer(pointer, name)),
  ]);
  return { ...own, properties: Object.fromEntries(members), additionalProperties: false };
}

/** What a new form starts with. An optional group that would lack a needed member stays empty. */
export function defaultsOf(field: FieldSchema, isRequired = true): Json | undefined {
  const { properties = {}, required = [] } = field;
  if (field.default !== undefined) return field.default;
  const members = Object.entries(properties).flatMap(([name, member]) => {
    const value = defaultsOf(member, required.includes(name));
    return value === undefined ? [] : [[name, value] as const];
  });
  const isWhole = required.every((needed) => members.some(([name]) => name === needed));
  return members.length > 0 && (isRequired || isWhole) ? Object.fromEntries(members) : undefined;
}

export function descriptionOf(field: FieldSchema, messages: Messages): string | undefined {
  return textAt(messages, uiOf(field).descriptionKey) ?? field.description;
}

function titleOf(field: FieldSchema, messages: Messages): string | undefined {
  return textAt(messages, uiOf(field).labelKey) ?? field.title;
}

function choicesIn(field: FieldSchema, messages: Messages): Schema {
  if (!field.enum) return {};
  const { enumKeys } = uiOf(field);
  const keys: unknown[] = Array.isArray(enumKeys) ? enumKeys : [];
  return {
    anyOf: field.enum.map((value, at) => ({ const: value, title: textAt(messages, keys[at]) })),
  };
}

function uiOf(field: FieldSchema): Record<string, unknown> {
  return isObject(field["x-ui"]) ? field["x-ui"] : {};
}

function textAt(messages: Messages, key: unknown): string | undefined {
  return typeof key === "string" && Object.hasOwn(messages, key) ? messages[key] : undefined;
}
