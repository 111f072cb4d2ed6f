import { unescape } from "node:querystring";
import {
  HoldfastError,
  type HostConfig,
  isPlainObject,
  type JsonSchema,
  type Secrets,
} from "@holdfast/registry-core";
import { readConfigFile } from "./config.js";
import { checkConfig } from "./config-check.js";
import type { HostOptions } from "./options.js";
import { POSTGRES_URL } from "./shared-keys.js";

export const STORE_SCHEMA: JsonSchema = {
  type: "object",
  additionalProperties: false,
  properties: {
    url: { type: "string", description: "A PostgreSQL URL. Without it, the store is SQLite." },
    schema: { type: "string" },
    maxConnections: { type: "integer", minimum: 1, maximum: 1000 },
    timeoutMs: { type: "integer", minimum: 100, maximum: 600_000 },
  },
};

/** The `store` key of a config that names a PostgreSQL database. */
export interface StoreConfig {
  url: string;
  schema?: string;
  maxConnections?: number;
  timeoutMs?: number;
}

/** `undefined` if the store is SQLite. A store in memory never reaches the configured one. */
export function storeConfigOf(
  { storeInMemory }: Pick<HostOptions, "storeInMemory">,
  { store }: HostConfig,
): StoreConfig | undefined {
  if (storeInMemory || !isPlainObject(store) || typeof store.url !== "string") return undefined;
  return { ...store, url: store.url.trim() };
}

/** A config with only the `store` key, for a command that lacks the rest's variables. */
export async function readStoreKey(
  options: Pick<HostOptions, "config" | "configFile" | "variables">,
): Promise<HostConfig> {
  const { configFile, variables = {} } = options;
  const { store } = configFile ? await readConfigFile(configFile) : (options.config ?? {});
  if (store === undefined) return {};
  const source = configFile ?? "The config";
  const { config } = await checkConfig({ store }, { store: STORE_SCHEMA }, source, variables);
  refuseBadStoreUrl(config, source);
  return config;
}

/** The message never quotes the URL, which has a password. */
export function refuseBadStoreUrl(config: HostConfig, source: string): void {
  const url = storeConfigOf({}, config)?.url;
  if (url === undefined || (POSTGRES_URL.test(url) && URL.canParse(url))) return;
  throw new HoldfastError("INVALID_CONFIG", `${source}: store.url is not a PostgreSQL URL.`, {
    field: "store.url",
    remedy:
      "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any #, / or ? in the " +
      "password percent-encoded, or leave it out for SQLite.",
  });
}

export function concealStoreUrl(config: HostConfig, secrets: Secrets): void {
  const url = storeConfigOf({}, config)?.url;
  if (url === undefined) return;
  const { username, password, searchParams } = new URL(url);
  secrets.add(url);
  for (const secret of [password, unescape(password), searchParams.get("password") ?? ""]) {
    // A login such as postgres:postgres hides nothing, and would blot that word out of every log.
    if (secret !== username) secrets.add(secret);
  }
}

/** Which database it is, without the login. */
export function describeStore({ url }: StoreConfig): string {
  const { host, pathname } = new URL(url);
  return `PostgreSQL at ${host}${pathname}`;
}
