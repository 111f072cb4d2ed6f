import { randomUUID } from "node:crypto";
import { copyJson, type PluginInfo, type PluginScope, replicasPort } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import type { Environment } from "../environment.js";
import { canonicalKey } from "../keys.js";
import { LIMITS } from "../limits.js";
import type { QueuedInjection } from "../runner-port.js";
import type { Draft } from "../storage/draft.js";
import { read } from "../storage/reading.js";
import { KEYS, type SessionRecord } from "../storage/records.js";
import {
  firstMistake,
  JSON_VALUE,
  NOT_NEGATIVE,
  oneOf,
  optional,
  type Rules,
  textUpTo,
} from "./fields.js";
import type { Injection, InjectionResult } from "./types.js";

const BATCH = 100;

const RULES: Rules = {
  text: textUpTo(LIMITS.injectionLength),
  idempotencyKey: optional(textUpTo(LIMITS.injectionKeyLength)),
  placement: optional(oneOf("prepend_context", "append_context")),
  ttlMs: optional(NOT_NEGATIVE),
  metadata: optional(JSON_VALUE),
};

interface Stored {
  key: string;
  injection: QueuedInjection;
}

export function refusedInjection(given: Injection | undefined): InjectionResult {
  const sessionKey = typeof given?.sessionKey === "string" ? given.sessionKey : "";
  return { enqueued: false, id: "", sessionKey };
}

export async function enqueueInjection(
  env: Environment,
  scope: Pick<PluginScope, "plugin" | "logger">,
  given: Injection,
): Promise<InjectionResult> {
  const refuse = (why: string): InjectionResult => {
    scope.logger.warn(`enqueueNextTurnInjection queued nothing: ${why}`);
    return refusedInjection(given);
  };
  if (isBarred(scope.plugin)) return refuse("hooks.allowPromptInjection is false.");
  const mistake = firstMistake(given, RULES);
  if (mistake) return refuse(mistake.message);
  const sessionKey = canonicalKey(given.sessionKey, given.agentId);
  if (sessionKey === undefined) return refuse("sessionKey is not a valid session key.");

  const idempotencyKey = given.idempotencyKey?.trim();
  const injection: QueuedInjection = {
    id: idempotencyKey ?? randomUUID(),
    pluginId: scope.plugin.id,
    pluginName: scope.plugin.name,
    text: given.text.trim(),
    placement: given.placement ?? "prepend_context",
    createdAt: env.registry.clock.now(),
    idempotencyKey,
    ttlMs: given.ttlMs,
    metadata: copyJson(given.metadata),
  };
  return env.sessions.changeOnce(sessionKey, async (draft) => {
    const { session } = draft;
    if (!session) return refuse(`there is no session "${sessionKey}".`);
    const { id, pluginId } = injection;
    const own: QueuedInjection[] = [];
    for (const stored of await readQueue(env, session)) {
      if (stored.injection.pluginId !== pluginId) continue;
      if (isExpired(stored.injection, draft.now)) remove(draft, stored);
      else own.push(stored.injection);
    }
    if (own.some((queued) => queued.id === id)) return { enqueued: false, id, sessionKey };
    if (own.length >= LIMITS.injectionsPerPlugin) {
      return refuse(`${own.length} of its injections already wait for "${sessionKey}".`);
    }
    const key = KEYS.injection(session.revision, ++session.injectionCount);
    draft.put(key, injection);
    draft.put(KEYS.injectedBy(pluginId) + key, sessionKey);
    return { enqueued: true, id, sessionKey };
  });
}

export async function clearInjections(
  env: Environment,
  draft: Draft,
  session: SessionRecord,
): Promise<void> {
  for (const stored of await readQueue(env, session)) remove(draft, stored);
}

/** Takes from the session's queue, and gives those that a run may use, oldest first. */
export async function takeInjections(
  env: Environment,
  draft: Draft,
  session: SessionRecord,
): Promise<QueuedInjection[]> {
  const all = await readQueue(env, session);
  const queue = all.filter(({ injection }) => !awaitsPlugin(env, injection, draft.now));
  for (const stored of queue) remove(draft, stored);
  return queue
    .map(({ injection }) => injection)
    .filter((injection) => {
      const plugin = env.registry.generation(injection.pluginId)?.plugin;
      return plugin !== undefined && !isBarred(plugin) && !isExpired(injection, draft.now);
    });
}

/** Drops what a plugin queued in any session, except what it queued from `keptFrom` on. */
export async function dropInjections(
  env: Environment,
  pluginId: string,
  keptFrom: number,
): Promise<void> {
  const prefix = KEYS.injectedBy(pluginId);
  for await (const { key: indexKey, value } of scan(env.store, { prefix, limit: BATCH })) {
    await env.sessions.change(value as string, async (draft) => {
      const key = indexKey.slice(prefix.length);
      const injection = await read<QueuedInjection>(env.store, key);
      if (injection && injection.createdAt < keptFrom) remove(draft, { key, injection });
    });
  }
}

/** Takes back one injection, unless a run already has it. */
export function withdrawInjection(
  env: Environment,
  pluginId: string,
  { sessionKey, id }: InjectionResult,
): Promise<void> {
  return env.sessions.change(sessionKey, async (draft) => {
    for (const stored of draft.session ? await readQueue(env, draft.session) : []) {
      const { injection } = stored;
      if (injection.pluginId === pluginId && injection.id === id) remove(draft, stored);
    }
  });
}

async function readQueue({ store }: Environment, session: SessionRecord): Promise<Stored[]> {
  const queue: Stored[] = [];
  const range = { prefix: KEYS.injections(session.revision), limit: BATCH };
  for await (const { key, value } of scan(store, range)) {
    queue.push({ key, injection: value as unknown as QueuedInjection });
  }
  return queue;
}

function remove(draft: Draft, { key, injection }: Stored): void {
  draft.delete(key);
  draft.delete(KEYS.injectedBy(injection.pluginId) + key);
}

function isBarred({ settings }: PluginInfo): boolean {
  return settings?.hooks?.allowPromptInjection === false;
}

function isExpired({ createdAt, ttlMs }: QueuedInjection, now: number): boolean {
  return ttlMs !== undefined && now - createdAt > ttlMs;
}

/** Its plugin is in its first load, or may have been enabled on another replica a moment sooner. */
function awaitsPlugin({ registry }: Environment, injection: QueuedInjection, now: number): boolean {
  const { pluginId: id, createdAt } = injection;
  if (registry.generation(id)) return false;
  if (registry.findPort(replicasPort) && now - createdAt < LIMITS.replicaLagMs) return true;
  return registry
    .generations()
    .some(({ pluginId, state }) => pluginId === id && state === "staging");
}
