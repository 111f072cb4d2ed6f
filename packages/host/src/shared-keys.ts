import { type HostConfig, isPlainObject, type JsonSchema, valueAt } from "@holdfast/registry-core";

export const POSTGRES_URL = /^\s*postgres(ql)?:\/\//i;

/** The host came to read these after it had left all other keys to plugins, which may use them. */
const SHARED_KEYS = ["files", "instances", "previews", "storage", "store", "telemetry"];

/** Takes out of `config`, and gives, each such key whose value has nothing of the host's form. */
export function takePluginsKeys(
  config: HostConfig,
  schemas: Readonly<Record<string, JsonSchema>>,
): HostConfig {
  const taken: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(config)) {
    if (!SHARED_KEYS.includes(key.toLowerCase())) continue;
    const name = key.toLowerCase();
    if (name === "store" ? isHostsStore(value, schemas[name]) : fitsInPart(value, schemas[name])) {
      continue;
    }
    taken[key] = value;
    Reflect.deleteProperty(config, key);
  }
  return taken;
}

/** A plugin's `store` may well have a `url`, such as a shop's. A database's is never shown to one. */
function isHostsStore(value: unknown, schema: unknown): boolean {
  const texts = (isPlainObject(value) ? Object.values(value) : [value]).map(String);
  if (texts.some((text) => POSTGRES_URL.test(text))) return true;
  return fitsInPart(value, schema) && !/^https?:/i.test(String(valueAt(value, "url")));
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
