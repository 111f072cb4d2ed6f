import {
  type Caller,
  CLEANUP_ORDER,
  type Generation,
  HoldfastError,
  type PluginScope,
  type Registry,
  type Selection,
} from "@holdfast/registry-core";
import { cleanupFailure } from "../errors.js";
import { LIMITS } from "../limits.js";
import { isActivated } from "../plugins/standing.js";
import { invalid, readSessionKey, reportFailure, requiredText } from "./input.js";
import { reportInactive } from "./plugin-standing.js";
import type {
  SchedulerJobCleanupContext,
  SchedulerJobHandle,
  SessionSchedulerJob,
} from "./plugin-types.js";
import type { Turns } from "./turns.js";

const METHOD = "registerSessionSchedulerJob";
const MAX_JOBS = 10_000;

interface OwnJob {
  readonly id: string;
  readonly sessionKey: string;
  cleanUp(reason: SchedulerJobCleanupContext["reason"]): unknown;
}

/** The cleanups of work that plugins run themselves. Not a slot, since they come at any time. */
export class SchedulerJobs {
  readonly #registry: Registry;
  readonly #turns: Turns;
  readonly #jobs = new WeakMap<Generation, Map<string, OwnJob>>();

  constructor(registry: Registry, turns: Turns) {
    this.#registry = registry;
    this.#turns = turns;
  }

  register(scope: PluginScope, request: SessionSchedulerJob): SchedulerJobHandle | undefined {
    try {
      const id = requiredText("id", request?.id);
      const kind = requiredText("kind", request.kind);
      const sessionKey = readSessionKey(this.#turns, request);
      if (request.cleanup !== undefined && typeof request.cleanup !== "function") {
        throw invalid("cleanup", "is not a function", "Give a function, or leave it out.");
      }
      if (!isActivated(scope.generation)) {
        reportInactive(scope, METHOD);
        return undefined;
      }
      const cleanUp: OwnJob["cleanUp"] = (reason) =>
        request.cleanup?.({ reason, sessionKey, jobId: id });
      this.#add(scope, { id, sessionKey, cleanUp });
      return { id, pluginId: scope.plugin.id, sessionKey, kind };
    } catch (error) {
      reportFailure(scope, METHOD, error);
      return undefined;
    }
  }

  async forgetSession(
    sessionKey: string,
    reason: "reset" | "delete",
    caller?: Caller,
  ): Promise<void> {
    for (const { id: pluginId } of this.#registry.plugins()) {
      const own = [...(this.#servingJobs(pluginId)?.values() ?? [])];
      for (const job of own.filter((it) => it.sessionKey === sessionKey)) {
        await this.#cleanUpNow(pluginId, job, reason, caller);
      }
    }
  }

  #add(scope: PluginScope, job: OwnJob): void {
    const { generation } = scope;
    const jobs = this.#jobsOf(scope);
    const earlier = jobs.get(job.id);
    // A service that is started again registers its job again, which is no mistake.
    if (earlier && (generation.state === "staging" || earlier.sessionKey !== job.sessionKey)) {
      throw new HoldfastError("DUPLICATE", `The scheduler job "${job.id}" is registered twice.`, {
        field: "id",
        remedy: "Give each job its own id, such as one that includes the session key.",
      });
    }
    if (!earlier && jobs.size >= MAX_JOBS) {
      throw new HoldfastError("TOO_MANY_JOBS", `The plugin has ${jobs.size} scheduler jobs.`, {
        remedy: "Register one for each session, and not one for each task.",
      });
    }
    jobs.set(job.id, job);
    if (generation.state === "retired") this.#cleanUpAtDisposal(scope, job);
  }

  #jobsOf(scope: PluginScope): Map<string, OwnJob> {
    const known = this.#jobs.get(scope.generation);
    if (known) return known;
    const jobs = new Map<string, OwnJob>();
    this.#jobs.set(scope.generation, jobs);
    // Not sooner, since the core cannot take back the cleanup of a job whose session has ended.
    scope.generation.onRetired(() => {
      for (const job of jobs.values()) this.#cleanUpAtDisposal(scope, job);
    });
    return jobs;
  }

  #cleanUpAtDisposal(scope: PluginScope, job: OwnJob): void {
    scope.onCleanup(labelOf(job), CLEANUP_ORDER.schedulerJob, (reason) => {
      const replaced = this.#jobs.get(scope.generation)?.get(job.id) !== job;
      const inherited = reason === "restart" && this.#servingJobs(scope.plugin.id)?.has(job.id);
      return replaced || inherited ? undefined : job.cleanUp(reason);
    });
  }

  async #cleanUpNow(
    pluginId: string,
    seen: OwnJob,
    reason: "reset" | "delete",
    caller?: Caller,
  ): Promise<void> {
    const registry = this.#registry;
    const label = labelOf(seen);
    const select = (): Selection => registry.generation(pluginId) ?? { generations: [] };
    const options = { label, publicLabel: "cleanup of a scheduler job", caller };
    try {
      await registry.run(select, options, ({ generations: [owner] }, call) => {
        // Looked up again: after a handover the job is the successor's.
        const jobs = this.#servingJobs(pluginId);
        const job = jobs?.get(seen.id);
        if (job?.sessionKey !== seen.sessionKey) return undefined;
        jobs?.delete(job.id);
        return call.within(job.cleanUp(reason), LIMITS.cleanupMs, owner);
      });
    } catch (error) {
      registry.report({ ...cleanupFailure(label, error), pluginId });
    }
  }

  #servingJobs(pluginId: string): Map<string, OwnJob> | undefined {
    const generation = this.#registry.generation(pluginId);
    return generation && this.#jobs.get(generation);
  }
}

function labelOf({ id }: OwnJob): string {
  return `cleanup of scheduler job "${id}"`;
}
