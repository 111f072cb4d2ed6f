// A fork that is a file is on one replica's disk. To the others it looks like one that is gone.
import { lstat } from "node:fs/promises";
import { resolve } from "node:path";
import { HoldfastError, replicasPort } from "@holdfast/registry-core";
import type { Environment } from "./environment.js";
import { REMOVAL_TOPIC } from "./keys.js";
import type { StoredFork } from "./records.js";

const ANSWER_MS = 30_000;

/** The answer of a replica that has the fork's disk. The others answer `null`. */
export type OwnersAnswer = { removed: boolean };

/** A forks' directory that several replicas mount has the file for each of them. */
export async function isElsewhere(env: Environment, fork: StoredFork): Promise<boolean> {
  if (fork.kind === "postgres" || (await env.disk.made(fork.disk))) return false;
  return !(await lstat(resolve(env.forksDir, fork.name)).catch(() => undefined));
}

export function whereElse({ disk }: StoredFork): string {
  return `on the disk of another replica${disk ? ` (${disk.dir} on ${disk.host})` : ""}`;
}

/** Gives `undefined` for a fork that is known to be on no disk. */
export async function removeThroughOwner(
  env: Environment,
  fork: StoredFork,
  whenBusy: "wait" | "skip",
): Promise<OwnersAnswer | undefined> {
  const question = { yardId: fork.yardId, whenBusy };
  const replicas = env.registry.findPort(replicasPort);
  const replies = await replicas?.ask(REMOVAL_TOPIC, question, { timeoutMs: ANSWER_MS });
  for (const reply of replies ?? []) {
    if (reply.ok && reply.value) return reply.value as OwnersAnswer;
    if (!reply.ok && reply.code === "TEARDOWN_FAILED") {
      throw new HoldfastError(reply.code, reply.message, { retryable: true });
    }
  }
  // One from before the move to a shared store has no mark, and may not have been moved along.
  if (!fork.disk && replies?.every(({ ok }) => ok)) return undefined;
  const problem = `It is ${whereElse(fork)}, and no replica with that disk was reached.`;
  throw new HoldfastError("FORK_ELSEWHERE", problem, { retryable: true });
}
