import type { Environment } from "../environment.js";
import { invalidRequest } from "../errors.js";
import { scopeKeyOf, sessionOf } from "../sessions.js";
import type { SandboxRecreateParams } from "../types/wire.js";
import type { Row } from "./rows.js";

/** Which rows a recreate means. */
export function rowFilter(env: Environment, which: SandboxRecreateParams): (row: Row) => boolean {
  const matches = selectorOf(env, which);
  const backend = which.backend?.trim().toLowerCase();
  return (row) => matches(row) && row.backendId === (backend ?? row.backendId);
}

function selectorOf(env: Environment, which: SandboxRecreateParams): (row: Row) => boolean {
  const { all, session, agent, runtimeId } = which;
  if ([all, session?.trim(), agent?.trim(), runtimeId].filter(Boolean).length !== 1) {
    throw invalidRequest("all", "Give exactly one of all, session, agent and runtimeId.");
  }
  if (session?.trim()) {
    const owner = sessionOf({ sessionKey: session });
    const used = scopeKeyOf(owner, env.configOf(owner.agentId).scope);
    return ({ scopeKey }) => scopeKey === used || scopeKey === owner.sessionKey;
  }
  if (agent?.trim()) {
    const own = scopeKeyOf(sessionOf({ agentId: agent }), "agent");
    return ({ scopeKey }) => scopeKey === own || scopeKey.startsWith(`${own}:`);
  }
  return (row) => all === true || row.runtimeId === runtimeId;
}
