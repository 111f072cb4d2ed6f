import type { JsonLimits } from "@holdfast/registry-core";

export const CONFIG_LIMITS: JsonLimits = { depth: 32, nodes: 4096, bytes: 65_536 };
export const SECRETS_LIMITS: JsonLimits = { depth: 32, nodes: 256, bytes: 65_536 };
export const STATE_LIMITS: JsonLimits = { depth: 32, bytes: 1_048_576 };
export const SCHEMA_LIMITS: JsonLimits = { depth: 32, bytes: 262_144 };
export const DATA_LIMITS = { depth: 64, bytes: 262_144 } as const;
export const QUERY_LIMITS = { parameters: 64, characters: 8192 } as const;
export const EVENT_LENGTH = 120;
export const MAX_STORED_INSTANCES = 1000;

/** For each of `createInstance`, `validateConfig` and `migrateConfig`. */
export const SETUP_TIMEOUT_MS = 30_000;

/** How long a failed start is reported before a call tries again. */
export const RESTART_DELAY_MS = 10_000;

export const INSTANCE_ID = /^[A-Za-z0-9][\w.-]{0,63}$/;
