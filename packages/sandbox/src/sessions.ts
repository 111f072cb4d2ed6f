import { invalidRequest } from "./errors.js";
import type { SandboxMode, SandboxScope } from "./types/config.js";
import type { SandboxSessionRef } from "./types/service.js";

const FULL_KEY = /^agent:([a-z0-9][a-z0-9_-]{0,63}):./s;
const MAX_KEY_LENGTH = 1024;

export interface Session {
  /** `agent:<agentId>:<name>`, in lower case. */
  sessionKey: string;
  agentId: string;
}

export function sessionOf({ sessionKey, agentId }: SandboxSessionRef = {}): Session {
  const name = fold(sessionKey) ?? "main";
  const agent = fold(agentId);
  const key = name.startsWith("agent:") ? name : `agent:${agent ?? "main"}:${name}`;
  const owner = FULL_KEY.exec(key)?.[1];
  if (owner !== undefined && owner === (agent ?? owner) && key.length <= MAX_KEY_LENGTH) {
    return { sessionKey: key, agentId: owner };
  }
  throw invalidRequest(
    "sessionKey",
    "The session key or the agent id is not valid, or the two name different agents.",
    'Give a name such as "main", or "agent:<agentId>:<name>".',
  );
}

export function scopeKeyOf({ sessionKey, agentId }: Session, scope: SandboxScope): string {
  if (scope === "shared") return "shared";
  return scope === "agent" ? `agent:${agentId}` : sessionKey;
}

/**
 * Every tool call asks, so it refuses no key. If the key and the id name different agents,
 * either one's mode is enough.
 */
export function isSandboxed(
  { sessionKey, agentId }: SandboxSessionRef,
  modeOf: (agentId: string) => SandboxMode,
): boolean {
  const key = fold(sessionKey) ?? "main";
  const owner = /^agent:([^:]+):/.exec(key)?.[1];
  const agent = fold(agentId) ?? owner ?? "main";
  return [agent, owner ?? agent].some((id) => {
    const mode = modeOf(id);
    return mode === "non-main" ? key !== "main" && key !== `agent:${id}:main` : mode !== "off";
  });
}

function fold(text: string | undefined): string | undefined {
  return (typeof text === "string" && text.trim().toLowerCase().normalize("NFC")) || undefined;
}
