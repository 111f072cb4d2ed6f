import { readJson5File } from "@holdfast/loader";
import {
  copyJson,
  HoldfastError,
  type HostConfig,
  isPlainObject,
  type Scope,
} from "@holdfast/registry-core";
import type { CheckedConfig } from "./config-check.js";

const MAX_CONFIG_BYTES = 1024 * 1024;

/** The `gateway` key of the config. */
export interface GatewayConfig {
  port?: number;
  bind?: string;
  auth?: { token?: string; tokens?: { token: string; scopes: Scope[]; owner?: string }[] };
  allowedHosts?: string[];
  allowedOrigins?: string[];
  shutdownDelayMs?: number;
}

/** Reads a JSON5 config without checking its fields. */
export async function readConfigFile(file: string): Promise<HostConfig> {
  const config = await readJson5File(file, { maxBytes: MAX_CONFIG_BYTES });
  if (isPlainObject(config)) return config;
  throw new HoldfastError("INVALID_CONFIG", `${file}: it is not an object.`, {
    remedy: "Write it as { gateway: {}, plugins: {} }.",
  });
}

export function gatewayConfigOf(config: HostConfig): GatewayConfig {
  return isPlainObject(config.gateway) ? config.gateway : {};
}

/** The config as plugins may see it: without the keys that hold credentials of the host's own. */
export function configForPlugins({ config, pluginsKeys }: CheckedConfig): HostConfig {
  const copy = copyJson(config);
  delete gatewayConfigOf(copy).auth;
  Reflect.deleteProperty(copy, "instances");
  Reflect.deleteProperty(copy, "previews");
  Reflect.deleteProperty(copy, "storage");
  Reflect.deleteProperty(copy, "store");
  return { ...copy, ...pluginsKeys };
}
