import { replicasPort, type Unsubscribe } from "@holdfast/registry-core";
import type { Environment } from "../environment.js";
import { LIMITS } from "../limits.js";
import { read } from "../storage/reading.js";
import { KEYS, type LeaseRecord } from "../storage/records.js";

const TOPIC = "sessions.active-text";

/** Streamed text is never stored, so the other replicas have to ask for it. */
export function shareActiveText({ registry, chat }: Environment): Unsubscribe | undefined {
  const replicas = registry.findPort(replicasPort);
  return replicas?.answer(TOPIC, (runId) => chat.textSoFar(runId as string) ?? null);
}

/** A running run's text so far. A silent replica costs little: each delta repeats it. */
export async function activeText(
  { registry, store, chat }: Environment,
  sessionKey: string,
  runId: string,
): Promise<string | undefined> {
  const here = chat.textSoFar(runId);
  const replicas = registry.findPort(replicasPort);
  if (here !== undefined || !replicas) return here;

  const to = (await read<LeaseRecord>(store, KEYS.lease(sessionKey)))?.replica;
  if (to === undefined || to === replicas.id) return chat.textSoFar(runId);
  const [reply] = await replicas.ask(TOPIC, runId, { to, timeoutMs: LIMITS.activeTextMs });
  return reply?.ok && typeof reply.value === "string" ? reply.value : undefined;
}
