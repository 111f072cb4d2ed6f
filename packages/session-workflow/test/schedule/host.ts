import { join } from "node:path";
import { defineContract, deferred, provide, storePort } from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";
import { onTestFinished } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { tempDir } from "../../../../test-support/files.js";
import { testRegistry } from "../../../../test-support/registry.js";
import { createSchedule } from "../../src/schedule/index.js";
import type { ScheduledTurn } from "../../src/schedule/turns.js";

export const MAIN = "agent:main:main";
export const SECOND = 1_000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const START = Date.UTC(2026, 0, 1);

/** The sessions' side of the seam. It outlives a host, as their stored runs do. */
export function recordingTurns() {
  const runs = new Map();
  const turns = {
    queued: [] as ScheduledTurn[],
    /** While false, a turn runs until `end` is called. */
    endAtOnce: true,
    end: (turn, end: object = { status: "ok" }) => runs.get(turn.runId).resolve(end),
    messages: () => turns.queued.map(({ message }) => message),
    canonicalKey(key: string, agentId = "main") {
      if (key.includes(" ")) return undefined;
      return key.startsWith("agent:") ? key : `agent:${agentId}:${key}`;
    },
    exists: async (key: string) => key !== "agent:main:unknown",
    async enqueue(turn) {
      if (!runs.has(turn.runId)) {
        runs.set(turn.runId, deferred());
        turns.queued.push(turn);
        if (turns.endAtOnce) turns.end(turn);
      }
      return { ended: runs.get(turn.runId).promise };
    },
  };
  return turns;
}

export async function startHost(options = {}) {
  const { dir = tempDir(), turns = recordingTurns(), now = START, started = true } = options;
  const base = manualClock(now);
  let step = 0;
  const clock = { ...base, now: () => base.now() + step };
  const store = await openSqliteStore({ file: join(dir, "store.db"), clock });
  onTestFinished(() => store.close());

  const contract = defineContract({
    name: "schedule",
    setup(registry) {
      const schedule = createSchedule(registry, turns);
      return { ...schedule, service: schedule };
    },
  });
  const services = defineContract({
    name: "scope",
    setup: () => ({ service: undefined, api: (scope) => ({ scope }) }),
  });
  const errors: string[] = [];
  const registry = testRegistry({
    ...options.registry,
    contracts: [contract, services],
    ports: [
      provide(storePort, store),
      ...(options.ports ?? []),
      ...(options.portsOn?.(store, clock) ?? []),
    ],
    config: options.config,
    clock,
    log(level, message) {
      if (level === "error") errors.push(message);
    },
  });
  const schedule = registry.get(contract);
  if (started) await schedule.start();

  const call = async (name: string, params = {}) => {
    const operation = schedule.operations.find((it) => it.name === name)!;
    return operation.handler(params as never, {} as never);
  };
  return {
    dir,
    turns,
    clock,
    store,
    registry,
    schedule,
    errors,
    call,
    jobs: async () => (await call("cron.list", { includeDisabled: true })).jobs,
    runs: async () => (await call("cron.runs")).entries,
    diagnostics: (id = "demo") => registry.status(id)!.diagnostics,
    async load(register = (_api): unknown => undefined, { id = "demo", ...rest } = {}) {
      let api;
      await registry.load({ id, register: (given) => void register((api = given)) }, rest);
      return api;
    },
    /** Moves the wall clock alone, and waits for the schedule to notice. */
    async stepTo(time: number) {
      step += time - clock.now();
      await clock.advance(5 * SECOND);
    },
    /** Closes this host, and opens the next on the same data, not yet started. */
    async restartAt(time: number, more = {}) {
      await registry.close();
      return startHost({ ...options, dir, turns, now: time, started: false, ...more });
    },
  };
}

export function turn(fields = {}) {
  return { sessionKey: "main", message: "check", ...fields };
}
