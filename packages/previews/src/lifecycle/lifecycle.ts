import type { OpenOptions, PreviewsService } from "../types/service.js";
import { Workspaces } from "../workspaces/workspaces.js";
import type { Opening } from "./build.js";
import type { OwnersAnswer } from "./elsewhere.js";
import type { Environment } from "./environment.js";
import { withoutSecrets } from "./errors.js";
import { giveUp, type RemovalRequest, removeIfHere } from "./forks.js";
import { checkOpen, checkPull, closedKeysOf, eventOf } from "./input.js";
import { readMeter } from "./meter.js";
import { lookUpPreview, openPreview, planPreview } from "./open.js";
import { closePreview, sweep } from "./reap.js";
import { findSource } from "./sources.js";
import { Turns } from "./turns.js";
import { listPreviews } from "./views.js";
import { listYards, promoteYard } from "./yards.js";

export type Lifecycle = Omit<PreviewsService, "settings" | "serve" | "start">;

export interface ReplicaLifecycle extends Lifecycle {
  removeIfHere(request: RemovalRequest): Promise<OwnersAnswer | null>;
}

export function createLifecycle(env: Environment): ReplicaLifecycle {
  const { store, settings } = env;
  const workspaces = new Workspaces(store, settings);
  const turns = new Turns(() => settings().maxConcurrentForks);

  /** For work that talks to a source, whose errors may quote its URL. */
  function discreetly<T>(work: () => Promise<T>): Promise<T> {
    return work().catch((error: unknown) => {
      throw withoutSecrets(error, env.registry.secrets);
    });
  }

  async function withOpening<T>(
    given: unknown,
    options: OpenOptions,
    work: (opening: Opening) => Promise<T>,
  ): Promise<T> {
    const input = checkOpen(given);
    const event = eventOf(options.eventAt, false);
    const workspace = await workspaces.resolve(options);
    const source = await findSource(env, workspace, input.sourceYardId, options);
    const signal = AbortSignal.any([env.stopping, ...(options.signal ? [options.signal] : [])]);
    const place = { workspace, key: input.key };
    return work({ input, place, source, event, signal, onProgress: options.onProgress });
  }

  async function open(opening: Opening): ReturnType<Lifecycle["open"]> {
    await workspaces.keep(opening.place.workspace);
    return openPreview(env, turns, opening);
  }

  return {
    open: (input, options = {}) => discreetly(() => withOpening(input, options, open)),
    plan: (input, options = {}) =>
      discreetly(() => withOpening(input, options, (it) => planPreview(env, turns, it))),
    async close(input, options = {}) {
      const place = { key: checkPull(input).key, workspace: await workspaces.resolve(options) };
      return closePreview(env, place, eventOf(options.eventAt, true));
    },
    async sweep(input = {}, options = {}) {
      const closedKeys = closedKeysOf(input);
      const only = options.workspace === undefined ? undefined : await workspaces.resolve(options);
      return sweep(env, only, closedKeys);
    },
    forget: (yardId) => giveUp(env, yardId.trim()),
    async get(input, options) {
      const place = { key: checkPull(input).key, workspace: await workspaces.resolve(options) };
      return lookUpPreview(env, place);
    },
    list: async (options) => listPreviews(store, await workspaces.resolve(options)),
    status: async (options) =>
      (await listPreviews(store, await workspaces.resolve(options))).summary,
    yards: {
      list: async (options) => listYards(env, await workspaces.resolve(options)),
      promote: (id, options) =>
        discreetly(async () => promoteYard(env, await workspaces.resolve(options), id)),
      usage: async (options) => readMeter(env, await workspaces.resolve(options)),
    },
    workspaces,
    removeIfHere: (request) => removeIfHere(env, request),
  };
}
