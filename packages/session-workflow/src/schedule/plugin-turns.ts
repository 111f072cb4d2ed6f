import { setMaxListeners } from "node:events";
import {
  type Generation,
  HoldfastError,
  isHoldfastError,
  type PluginScope,
  type Registry,
  valueAt,
} from "@holdfast/registry-core";
import { isStoreOutage, outlastOutage, type Patience } from "@holdfast/registry-core/store-retry";
import { checkGrant } from "../grants.js";
import { agentOf } from "../keys.js";
import { LIMITS } from "../limits.js";
import { isActivated } from "../plugins/standing.js";
import { outlastDoubt } from "../storage/doubt.js";
import { readSessionKey, reportFailure } from "./input.js";
import type { JobDefinition } from "./job.js";
import { definitionChange, type JobStore } from "./job-store.js";
import { type PluginStanding, reportInactive } from "./plugin-standing.js";
import type { SchedulerJobHandle, SessionTurnSchedule, TaggedTurns } from "./plugin-types.js";
import { readTag, readTurnRequest } from "./turn-request.js";
import type { Turns } from "./turns.js";

export interface PluginTurnsParts {
  registry: Registry;
  turns: Turns;
  jobs: JobStore;
  standing: PluginStanding;
  onError: (error: unknown) => void;
}

/** The turns that plugins schedule, from the call to the plugin's end. */
export class PluginTurns {
  readonly #parts: PluginTurnsParts;
  /** Jobs added by a load that may still fail, by job id. */
  readonly #provisional = new Map<string, Generation>();
  readonly #stopping = new AbortController();

  constructor(parts: PluginTurnsParts) {
    this.#parts = parts;
    setMaxListeners(0, this.#stopping.signal);
    const { registry, standing } = parts;
    registry.onChange((pluginId) => {
      this.#settleProvisional();
      const disabled = registry.status(pluginId)?.status === "disabled";
      if (disabled && standing.isHost) void this.#drop(pluginId);
    });
  }

  stop(): void {
    this.#stopping.abort();
  }

  async schedule(
    scope: PluginScope,
    request: SessionTurnSchedule,
  ): Promise<SchedulerJobHandle | undefined> {
    const method = "scheduleSessionTurn";
    const { registry, turns } = this.#parts;
    const pluginId = scope.plugin.id;
    if (!checkGrant(scope, "schedule")) return undefined;
    try {
      const definition = readTurnRequest(request, { pluginId, turns, now: registry.clock.now() });
      const { id, sessionKey } = definition;
      if (!(await this.#save(scope.generation, definition))) {
        reportInactive(scope, method);
        return undefined;
      }
      return { id, pluginId, sessionKey, kind: "session-turn" };
    } catch (error) {
      // `undefined` would tell the plugin that asking again is no use.
      if (isHoldfastError(error, "STORE_UNAVAILABLE")) throw error;
      reportFailure(scope, method, error);
      return undefined;
    }
  }

  async unschedule(
    scope: PluginScope,
    request: TaggedTurns,
  ): Promise<{ removed: number; failed: number }> {
    const method = "unscheduleSessionTurnsByTag";
    const { turns, jobs } = this.#parts;
    const nothing = { removed: 0, failed: 0 };
    if (!checkGrant(scope, "schedule")) return nothing;
    if (!isActivated(scope.generation)) {
      reportInactive(scope, method);
      return nothing;
    }
    let target: { sessionKey: string; tag: string } | undefined;
    try {
      target = { sessionKey: readSessionKey(turns, request), tag: readTag(request.tag) };
      const { removed, failures } = await jobs.removeOfSession(
        target.sessionKey,
        ({ pluginId, tag }) => pluginId === scope.plugin.id && tag === target?.tag,
      );
      for (const failure of failures) reportFailure(scope, method, failure);
      return { removed, failed: failures.length };
    } catch (error) {
      reportFailure(scope, method, error);
      return { removed: 0, failed: target ? 1 : 0 };
    }
  }

  /** A plugin that is merely missing, or failed to load, keeps its jobs for when it is back. */
  async dropDisabledByConfig(): Promise<void> {
    const { registry, jobs } = this.#parts;
    const entries = (valueAt(registry.config, "plugins.entries") ?? {}) as Record<string, unknown>;
    const denied = valueAt(registry.config, "plugins.deny");
    for (const pluginId of await jobs.owners()) {
      const off =
        valueAt(entries[pluginId], "enabled") === false ||
        (Array.isArray(denied) && denied.includes(pluginId));
      if (off && !registry.generation(pluginId)) await this.#drop(pluginId);
    }
  }

  async #save(generation: Generation, definition: JobDefinition): Promise<boolean> {
    const { registry, jobs, standing } = this.#parts;
    let allowed = false;
    let wasSent = false;
    const save = (): Promise<unknown> =>
      jobs.change(definition.id, async (job) => {
        if (isActivated(generation)) await this.#checkSession(definition.sessionKey);
        // Asked at the write, since the load may have failed while the call waited its turn.
        allowed = standing.mayAddJobs(generation);
        if (!allowed) return undefined;
        if (generation.state !== "staging") this.#provisional.delete(definition.id);
        else if (!job) this.#provisional.set(definition.id, generation);
        wasSent = true;
        return definitionChange(job, definition, registry.clock.now());
      });
    await save().catch((error: unknown) => {
      if (!wasSent || !isStoreOutage(error)) throw error;
      // The job may be stored. Told otherwise, the plugin would schedule a second one.
      return outlastDoubt(this.#patience, error, save);
    });
    return allowed;
  }

  /** An agent's main session need not exist: on a new host, a monitor starts before any does. */
  async #checkSession(sessionKey: string): Promise<void> {
    const isMain = sessionKey === `agent:${agentOf(sessionKey)}:main`;
    if (isMain || (await this.#parts.turns.exists(sessionKey))) return;
    throw new HoldfastError("SESSION_MISSING", `There is no session "${sessionKey}".`, {
      field: "sessionKey",
      remedy: 'Create it with sessions.patch or chat.send, or use "main".',
    });
  }

  #settleProvisional(): void {
    const { jobs, onError } = this.#parts;
    for (const [jobId, { state }] of this.#provisional) {
      if (state === "staging") continue;
      this.#provisional.delete(jobId);
      if (state !== "active") jobs.remove(jobId).catch(onError);
    }
  }

  #drop(pluginId: string): Promise<void> {
    const { registry, jobs, onError } = this.#parts;
    return outlastOutage(this.#patience, async () => {
      // It may have been enabled again during an outage.
      if (registry.generation(pluginId)) return;
      const { failures } = await jobs.removeOfPlugin(pluginId);
      if (failures.some(isStoreOutage)) throw failures.find(isStoreOutage);
      failures.forEach(onError);
    }).catch(onError);
  }

  get #patience(): Patience {
    const { clock } = this.#parts.registry;
    return { clock, forMs: LIMITS.outageMs, signal: this.#stopping.signal };
  }
}
