import { normalizeLowercaseStringOrEmpty } from "./string-coerce-runtime.js";

export const DEFAULT_ACCOUNT_ID = "default";
export const DEFAULT_AGENT_ID = "main";
const MAX_ID_LENGTH = 64;

/** In lower case, with a dash for each run of other characters than letters, digits, `_` and `-`. */
export function normalizeOptionalAccountId(value: unknown): string | undefined {
  const id = normalizeLowercaseStringOrEmpty(value);
  const words = id.split(/[^a-z0-9_-]+/).filter(Boolean);
  const safe = words.join("-").slice(0, MAX_ID_LENGTH);
  // Ids become the keys of plain objects.
  return safe === "" || safe in Object.prototype ? undefined : safe;
}

export function normalizeAccountId(value: unknown): string {
  return normalizeOptionalAccountId(value) ?? DEFAULT_ACCOUNT_ID;
}

export function normalizeAgentId(value: unknown): string {
  return normalizeOptionalAccountId(value) ?? DEFAULT_AGENT_ID;
}

export function parseAgentSessionKey(key: unknown): { agentId: string; rest: string } | null {
  const [, agentId, rest] = /^agent:([^:]+):(.+)$/.exec(normalizeLowercaseStringOrEmpty(key)) ?? [];
  return agentId && rest ? { agentId, rest } : null;
}

export function resolveAgentIdFromSessionKey(key: unknown, defaultAgentId?: string): string {
  return normalizeAgentId(parseAgentSessionKey(key)?.agentId ?? defaultAgentId);
}

export function isSubagentSessionKey(key: unknown): boolean {
  const rest = parseAgentSessionKey(key)?.rest ?? normalizeLowercaseStringOrEmpty(key);
  return rest.startsWith("subagent:");
}

export function isCronSessionKey(key: unknown): boolean {
  return parseAgentSessionKey(key)?.rest.startsWith("cron:") ?? false;
}
