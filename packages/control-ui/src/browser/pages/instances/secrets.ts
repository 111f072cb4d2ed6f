import type { Json } from "@holdfast/registry-core";
import type { FieldSchema, InstanceView, SecretEdits } from "@holdfast/instance-services";
import { isObject } from "../../ui/schema-form/schema.js";

/** Stands in the form for a secret that is set. The form gives it back if it is left alone. */
const KEPT = "\0kept";

type Presence = InstanceView["secretPresence"];

export function childPointer(parent: string, name: string): string {
  return `${parent}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function namesIn(pointer: string): string[] {
  const escaped = pointer.split("/").slice(1);
  return escaped.map((name) => name.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** A list with a secret anywhere inside is one secret as a whole. */
export function isSecret(field: FieldSchema): boolean {
  return field["x-sensitive"] === true || (field.items !== undefined && holdsSecret(field.items));
}

function holdsSecret(field: FieldSchema): boolean {
  return isSecret(field) || Object.values(field.properties ?? {}).some(holdsSecret);
}

/** The instance's config, with a mark in the place of each secret that is set. */
export function withSecretMarks({ config, secretPresence }: InstanceView): unknown {
  const mark = (node: unknown, [name, ...below]: string[]): unknown => {
    if (name === undefined) return KEPT;
    const members = isObject(node) ? node : {};
    return { ...members, [name]: mark(members[name], below) };
  };
  const pointers = Object.keys(secretPresence).filter((pointer) => secretPresence[pointer]);
  return pointers.map(namesIn).reduce(mark, config);
}

/** Parts what the form gave into a config, and what is to happen to each secret. */
export function splitSecrets(
  schema: FieldSchema,
  given: unknown,
  presence: Presence = {},
): { config: unknown; secretEdits: SecretEdits } {
  const secretEdits: SecretEdits = {};
  return { config: strip(schema, given ?? {}, ""), secretEdits };

  function strip(field: FieldSchema, value: unknown, pointer: string): unknown {
    if (isSecret(field)) {
      if (value === undefined && presence[pointer]) secretEdits[pointer] = { action: "clear" };
      if (value === undefined || value === KEPT) return undefined;
      secretEdits[pointer] = { action: "replace", value: value as Json };
      return undefined;
    }
    const members = new Map(Object.entries(isObject(value) ? value : {}));
    for (const [name, member] of Object.entries(field.properties ?? {})) {
      members.set(name, strip(member, members.get(name), childPointer(pointer, name)));
    }
    return isObject(value) ? Object.fromEntries(members) : value;
  }
}
