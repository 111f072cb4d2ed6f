import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

const DEFAULT_CONFIG = "holdfast.config.json5";

/** For reading the common options before it is known whose command this is. */
export const HOST_OPTIONS = {
  config: { type: "string" },
  data: { type: "string" },
  json: { type: "boolean" },
} as const;

export interface CommonOptions {
  config?: string | undefined;
  data?: string | undefined;
  json?: boolean | undefined;
  plugin?: string[] | undefined;
}

export interface Settings {
  configFile: string | undefined;
  dataDir: string;
  pluginPaths: string[] | undefined;
  token: string | undefined;
  variables: NodeJS.ProcessEnv;
}

const keys: NodeJS.ProcessEnv = {};

/** Moves the deployment keys out of the environment, which plugins and their children can read. */
function takeKeys(): NodeJS.ProcessEnv {
  for (const name of ["HOLDFAST_SECRET_KEY", "HOLDFAST_NEW_SECRET_KEY"]) {
    keys[name] ??= process.env[name];
    delete process.env[name];
  }
  return keys;
}

/** What the flags, the environment and the defaults say of the host. */
export function settingsOf({ config, data, plugin }: CommonOptions): Settings {
  const file = resolve(config ?? DEFAULT_CONFIG);
  return {
    // Only the default config may be missing.
    configFile: config !== undefined || existsSync(file) ? file : undefined,
    dataDir: resolve(data ?? join(dirname(file), ".holdfast")),
    pluginPaths: plugin,
    token: process.env.HOLDFAST_TOKEN?.trim() || undefined,
    variables: { ...process.env, ...takeKeys() },
  };
}
