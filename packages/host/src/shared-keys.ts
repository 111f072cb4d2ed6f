import { type HostConfig, isPlainObject, type JsonSchema, valueAt } from "@holdfast/registry-core";

/** The host came to read these after it had left all other keys to plugins, which may use them. */
const SHARED_KEYS = ["files", "instances", "previews"];

/** Takes out of `config`, and gives, each such key whose value has nothing of the host's form. */
export function takePluginsKeys(
  config: HostConfig,
  schemas: Readonly<Record<string, JsonSchema>>,
): HostConfig {
  const taken: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(config)) {
    if (!SHARED_KEYS.includes(key.toLowerCase())) continue;
    if (fitsInPart(value, schemas[key.toLowerCase()])) continue;
    taken[key] = value;
    Reflect.deleteProperty(config, key);
  }
  return taken;
}

/** Lenient, so that a mistake in settings that are meant for the host stays an error. */
function fitsInPart(value: unknown, schema: unknown): boolean {
  if (!isPlainObject(value)) return false;
  const fields = valueAt(schema, "properties");
  const eachMember = valueAt(schema, "additionalProperties");
  const fits = ([name, member]: [string, unknown]): boolean =>
    isPlainObject(fields) ? Object.hasOwn(fields, name) : fitsInPart(member, eachMember);
  const members = Object.entries(value);
  return members.length === 0 || members.some(fits);
}
