import {
  CLEANUP_ORDER,
  type Generation,
  type PluginScope,
  replicasPort,
} from "@holdfast/registry-core";
import { outlastOutage } from "@holdfast/registry-core/store-retry";
import type { Environment } from "../environment.js";
import type { SessionWorkflowApi } from "../plugin.js";
import type { Schedule } from "../schedule/index.js";
import { registerAction } from "./actions.js";
import { sendAttachment } from "./attachments.js";
import { registerExtension } from "./extensions.js";
import {
  dropInjections,
  enqueueInjection,
  refusedInjection,
  withdrawInjection,
} from "./injections.js";
import { isActivated } from "./standing.js";
import type {
  Injection,
  InjectionResult,
  SessionAttachment,
  SessionAttachmentResult,
} from "./types.js";

const notLoaded = (): SessionAttachmentResult => ({
  ok: false,
  error: "The plugin is not loaded in a host.",
});

/** Gives the function that builds each generation's `api.session`. */
export function apiFactory(
  env: Environment,
  schedule: Schedule,
): (scope: PluginScope) => SessionWorkflowApi {
  const { registry } = env;
  const loadedAt = new WeakMap<Generation, number>();
  /** By plugin: the newest generation that queued an injection before it was published. */
  const starting = new Map<string, Generation>();

  /** When each generation was retired, and what it has queued since. */
  const retirements = new WeakMap<Generation, { at: number; queued: InjectionResult[] }>();

  async function enqueue(scope: PluginScope, injection: Injection): Promise<InjectionResult> {
    const result = await enqueueProvisionally(scope, injection);
    if (result.enqueued) retirements.get(scope.generation)?.queued.push(result);
    return result;
  }

  function enqueueProvisionally(
    scope: PluginScope,
    injection: Injection,
  ): Promise<InjectionResult> {
    const { generation, plugin } = scope;
    const result = enqueueInjection(env, scope, injection);
    if (generation.published) return result;
    starting.set(plugin.id, generation);
    scope.defer("injection of a load that may fail", async () => {
      if (starting.get(plugin.id) === generation) starting.delete(plugin.id);
      if (generation.published) return;
      const queued = await result.catch(() => undefined);
      if (queued?.enqueued) await withdrawInjection(env, plugin.id, queued);
    });
    return result;
  }

  function successorOf(pluginId: string): Generation | undefined {
    const next = starting.get(pluginId);
    return registry.generation(pluginId) ?? (next?.state === "staging" ? next : undefined);
  }

  /** The plugin may have been enabled again while this generation drained, here or elsewhere. */
  async function dropAtDisable(generation: Generation): Promise<void> {
    const pluginId = generation.plugin.id;
    const successor = successorOf(pluginId);
    const keptFrom = (successor && loadedAt.get(successor)) ?? Infinity;
    const retirement = retirements.get(generation);
    if (!retirement) return dropInjections(env, pluginId, keptFrom);

    // Each replica drops only its own of the later ones.
    await dropInjections(env, pluginId, Math.min(keptFrom, retirement.at + 1));
    for (const queued of retirement.queued) await withdrawInjection(env, pluginId, queued);
  }

  return (scope) => {
    const { generation } = scope;
    const pending = new Set<Promise<unknown>>();
    loadedAt.set(generation, registry.clock.now());
    generation.onRetired(() => {
      if (!registry.findPort(replicasPort)) return;
      retirements.set(generation, { at: registry.clock.now(), queued: [] });
    });

    function whileLoaded<Request, Result>(
      act: (request: Request) => Promise<Result>,
      failure: (request: Request) => Result,
    ): (request: Request) => Promise<Result> {
      const attempt = async (request: Request): Promise<Result> => {
        // A `register` that made this call may yet throw.
        if (generation.state === "staging") await Promise.resolve();
        return isActivated(generation) ? act(request) : failure(request);
      };
      const run = (request: Request): Promise<Result> => {
        const result = attempt(request).finally(() => pending.delete(result));
        pending.add(result);
        return result;
      };
      return scope.method(run, (request) => Promise.resolve(failure(request)));
    }

    // After the plugin's own cleanups, which may queue more.
    scope.onCleanup("session writes", CLEANUP_ORDER.schedulerJob + 1, async (reason) => {
      await Promise.allSettled(pending);
      if (reason === "disable") await outlastOutage(env.patience, () => dropAtDisable(generation));
    });

    return {
      session: {
        state: {
          registerSessionExtension: scope.registrar("registerSessionExtension", (extension) =>
            registerExtension(scope, extension),
          ),
        },
        workflow: {
          ...schedule.api(scope),
          enqueueNextTurnInjection: whileLoaded(
            (injection: Injection) => enqueue(scope, injection),
            refusedInjection,
          ),
          sendSessionAttachment: whileLoaded(
            (request: SessionAttachment) => sendAttachment(env, scope, request),
            notLoaded,
          ),
        },
        controls: {
          registerSessionAction: scope.registrar("registerSessionAction", (action) =>
            registerAction(scope, action),
          ),
        },
      },
    };
  };
}
