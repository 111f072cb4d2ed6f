import {
  type Caller,
  type MaybePromise,
  messageOf,
  type Operation,
  type PluginScope,
  type Registry,
  storePort,
} from "@holdfast/registry-core";
import { quietInOutage } from "../errors.js";
import { Firing } from "./firing.js";
import { heartbeatSync } from "./heartbeat.js";
import { History } from "./history.js";
import { type JobRef, JobStore } from "./job-store.js";
import { scheduleOperations } from "./operations.js";
import { PluginStanding } from "./plugin-standing.js";
import { PluginTurns } from "./plugin-turns.js";
import type {
  ScheduleApi,
  SessionSchedulerJob,
  SessionTurnSchedule,
  TaggedTurns,
} from "./plugin-types.js";
import { SchedulerJobs } from "./scheduler-jobs.js";
import { Sweeper } from "./sweeper.js";
import type { Turns } from "./turns.js";

export { SCHEDULE_CONFIG } from "./heartbeat.js";
export { type ScheduleTimer, scheduleTimerPort } from "./timer.js";

const CHANGE_EVENT = "cron";

export interface Schedule {
  api(scope: PluginScope): ScheduleApi;
  readonly operations: readonly Operation[];
  readonly events: readonly string[];
  /** Nothing fires before this. Call it once the plugins have loaded. */
  start(): Promise<void>;
  stop(): MaybePromise<void>;
  /** Runs the cleanups of the session's scheduler jobs, then erases its scheduled turns. */
  forgetSession(sessionKey: string, reason: "reset" | "delete", caller?: Caller): Promise<void>;
}

export function createSchedule(registry: Registry, turns: Turns): Schedule {
  const store = registry.port(storePort);
  const history = new History(store);
  const jobs = new JobStore(store, (jobId, { action }) =>
    registry.broadcast({ event: CHANGE_EVENT, payload: { jobId, action }, scope: "operator.read" }),
  );
  const standing = new PluginStanding(registry);
  const mayFire = (job: JobRef): boolean => standing.mayFire(job);
  const onError = quietInOutage(registry, (error) =>
    registry.logger.error(`A step of the schedule failed: ${messageOf(error)}`),
  );

  const parts = { registry, turns, jobs, history, standing, mayFire, onError };
  const firing = new Firing(parts);
  const syncHeartbeat = heartbeatSync(registry, turns, jobs);
  const sweeper = new Sweeper({ ...parts, firing, syncHeartbeat });
  const pluginTurns = new PluginTurns(parts);
  const schedulerJobs = new SchedulerJobs(registry, turns);

  return {
    api(scope) {
      standing.admit(scope);
      return {
        scheduleSessionTurn: scope.method(
          (request: SessionTurnSchedule) => pluginTurns.schedule(scope, request),
          (_request) => Promise.resolve(undefined),
        ),
        unscheduleSessionTurnsByTag: scope.method(
          (request: TaggedTurns) => pluginTurns.unschedule(scope, request),
          (_request) => Promise.resolve({ removed: 0, failed: 0 }),
        ),
        registerSessionSchedulerJob: scope.method(
          (job: SessionSchedulerJob) => schedulerJobs.register(scope, job),
          (_job) => undefined,
        ),
      };
    },
    operations: scheduleOperations({ ...parts, firing, sweeper }),
    events: [CHANGE_EVENT],
    async start() {
      standing.isHost = true;
      await pluginTurns.dropDisabledByConfig();
      await sweeper.start();
    },
    async stop() {
      firing.stop();
      pluginTurns.stop();
      await sweeper.stop();
      await jobs.settled();
    },
    async forgetSession(sessionKey, reason, caller) {
      await schedulerJobs.forgetSession(sessionKey, reason, caller);
      const { failures } = await jobs.removeOfSession(sessionKey);
      if (failures.length > 0) throw failures[0];
    },
  };
}
