import { setMaxListeners } from "node:events";
import {
  type Contract,
  type ContractInstance,
  defineContract,
  type JobWorker,
  provide,
  type Registry,
  storePort,
  type Unsubscribe,
} from "@holdfast/registry-core";
import type { Environment, SessionWorkflowOptions } from "./environment.js";
import { logFailure } from "./errors.js";
import { requireKey } from "./keys.js";
import { LIMITS } from "./limits.js";
import { chatOperations } from "./operations/chat.js";
import { sessionOperations } from "./operations/sessions.js";
import { sessionWorkflow, type SessionWorkflowApi } from "./plugin.js";
import { apiFactory } from "./plugins/api.js";
import { sessionCompanionPort, sessionExtensionsPort, sessionWakerPort } from "./ports.js";
import { abortRuns } from "./runs/abort.js";
import { shareActiveText } from "./runs/active-text.js";
import { ChatEvents } from "./runs/chat-events.js";
import { Dispatcher } from "./runs/dispatcher.js";
import { sendMessage } from "./runs/queue.js";
import { turnsOf } from "./runs/scheduled-turns.js";
import { Waiters } from "./runs/waiters.js";
import { createSchedule, SCHEDULE_CONFIG } from "./schedule/index.js";
import type { SessionWorkflow } from "./service.js";
import { companionOf } from "./sessions/companion.js";
import { patchSession, patchState, sessionExtensionsOf } from "./sessions/edit.js";
import { SessionEnder } from "./sessions/end.js";
import { SessionHooks } from "./sessions/hooks.js";
import { listSessions } from "./sessions/list.js";
import { readHistory } from "./sessions/transcript.js";
import { wakerOf } from "./sessions/waker.js";
import { SerialQueues } from "./storage/serial-queues.js";
import { SessionStore } from "./storage/session-store.js";
import { emptyTrash, workOnTrash } from "./storage/trash.js";

export function sessionWorkflowContract(
  options: SessionWorkflowOptions = {},
): Contract<SessionWorkflowApi, SessionWorkflow> {
  return defineContract<SessionWorkflowApi, SessionWorkflow>({
    name: sessionWorkflow.name,
    needs: [storePort],
    provides: [sessionExtensionsPort, sessionCompanionPort, sessionWakerPort],
    configSchema: SCHEDULE_CONFIG,
    setup: (registry) => setUp(registry, options),
  });
}

function environmentOf(
  registry: Registry,
  options: SessionWorkflowOptions,
  signal: AbortSignal,
): Environment {
  const store = registry.port(storePort);
  // Every run that waits for the store listens to it.
  setMaxListeners(0, signal);
  const patience = { clock: registry.clock, forMs: LIMITS.outageMs, signal };
  return {
    workspaceDir: options.workspaceDir,
    registry,
    store,
    patience,
    sessions: new SessionStore(registry, store, patience),
    hooks: new SessionHooks(registry),
    chat: new ChatEvents(registry),
    gates: new SerialQueues(),
  };
}

function setUp(
  registry: Registry,
  options: SessionWorkflowOptions,
): ContractInstance<SessionWorkflowApi, SessionWorkflow> {
  const stopping = new AbortController();
  const env = environmentOf(registry, options, stopping.signal);
  const dispatcher = new Dispatcher(env);
  const waiters = new Waiters(env);
  const schedule = createSchedule(env.registry, turnsOf(env, waiters));
  const ender = new SessionEnder(env, schedule);
  let started: Promise<void> | undefined;
  let stopSharing: Unsubscribe | undefined;
  let trashWorker: JobWorker | undefined;

  async function start(): Promise<void> {
    stopSharing = shareActiveText(env);
    await dispatcher.start();
    await schedule.start();
    await emptyTrash(env).catch(logFailure(env.registry, "Removing deleted sessions"));
    trashWorker = workOnTrash(env);
  }

  const service: SessionWorkflow = {
    start: () => (started ??= start()),
    windDown: () => dispatcher.windDown(),
    listSessions: (query = {}) => listSessions(env, query),
    patchSession: (patch) => patchSession(env, patch),
    patchState: (patch) => patchState(env, patch),
    resetSession: (request) => ender.reset(request),
    deleteSession: (target) => ender.delete(target),
    send: (request) => sendMessage(env, request),
    abort: async ({ sessionKey, agentId, runId }) =>
      abortRuns(env, requireKey(sessionKey, agentId), runId),
    wait: (runId, options) => waiters.wait(runId, options),
    history: (request) => readHistory(env, request),
  };

  return {
    api: apiFactory(env, schedule),
    service,
    operations: [
      ...sessionOperations(env, ender),
      ...chatOperations(env, service),
      ...schedule.operations,
    ],
    events: ["sessions.changed", "session.message", "chat", ...schedule.events],
    ports: [
      provide(sessionExtensionsPort, sessionExtensionsOf(env)),
      provide(sessionCompanionPort, companionOf(env, ender)),
      provide(sessionWakerPort, wakerOf(env)),
    ],
    async stop() {
      await Promise.allSettled([started]);
      await dispatcher.stop(() => stopping.abort());
      stopSharing?.();
      await waiters.stop();
      await schedule.stop();
      await trashWorker?.stop();
      // A registry that never started is not the host of its sessions.
      if (started) await env.hooks.endAll();
    },
  };
}
