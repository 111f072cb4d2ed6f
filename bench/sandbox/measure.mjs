import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { createRegistry, provide, storePort } from "@holdfast/registry-core";
import { sandboxContract } from "@holdfast/sandbox";
import { openSqliteStore } from "@holdfast/store";

export const COMMAND = "echo done";
export const ENV = { PATH: process.env.PATH };

/** Gives `work` the real contract, on SQLite, with `dir/workspace` as the agent's workspace. */
export async function withSandboxes(dir, settings, work) {
  const workspaceDir = join(dir, "workspace");
  mkdirSync(workspaceDir, { recursive: true });
  const store = await openSqliteStore({ file: join(dir, "store.db") });
  const contract = sandboxContract({ workspaceDir, stateDir: dir, env: ENV });
  const sandbox = { mode: "all", workspaceAccess: "rw", ...settings };
  const registry = createRegistry({
    contracts: [contract],
    ports: [provide(storePort, store)],
    config: { agents: { defaults: { sandbox } } },
  });
  try {
    return await work(registry.get(contract), workspaceDir);
  } finally {
    await registry.close();
    await store.close();
  }
}

/** What a tool call does: open, exec and close. */
export async function runInSandbox(service, session = {}) {
  const sandbox = await service.open(session);
  const stdout = new PassThrough();
  const result = await sandbox.exec({ command: COMMAND, stdout });
  await sandbox.close();
  assert.deepEqual([result.exitCode, String(stdout.read())], [0, "done\n"]);
}

export async function runBare([program, ...args], expected = "done\n") {
  const child = spawn(program, args, { env: ENV });
  child.stdin.end();
  const output = [text(child.stdout), text(child.stderr)];
  const [[code], stdout, stderr] = await Promise.all([once(child, "close"), ...output]);
  assert.deepEqual([code, stdout], [0, expected], stderr);
}

/**
 * The milliseconds of two contenders that are too slow for batches. They take turns, after one
 * round to warm up, and the figures are those of the round with the median ratio.
 */
export async function millisecondsEach(rounds, ...contenders) {
  const results = [];
  for (let round = 0; round <= rounds; round++) {
    const times = [];
    for (const index of round % 2 === 0 ? [0, 1] : [1, 0]) {
      const started = performance.now();
      await contenders[index](round);
      times[index] = performance.now() - started;
    }
    if (round > 0) results.push(times);
  }
  return results.sort((a, b) => a[0] / a[1] - b[0] / b[1])[Math.floor(rounds / 2)];
}
