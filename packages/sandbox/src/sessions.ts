import { invalidRequest } from "./errors.js";
import type { SandboxConfig, SandboxScope } from "./types/config.js";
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

export function isSandboxed({ sessionKey, agentId }: Session, { mode }: SandboxConfig): boolean {
  return mode === "non-main" ? sessionKey !== `agent:${agentId}:main` : mode !== "off";
}

function fold(text: string | undefined): string | undefined {
  return text?.trim().toLowerCase().normalize("NFC") || undefined;
}
