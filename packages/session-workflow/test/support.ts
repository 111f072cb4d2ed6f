import { join } from "node:path";
import { agentHooksContract } from "@holdfast/agent-hooks";
import { deferred, filesPort, jobsPort, provide, SCOPES, storePort } from "@holdfast/registry-core";
import { directoryFiles, openSqliteStore, storeJobs } from "@holdfast/store";
import { expect, onTestFinished } from "vitest";
import { manualClock } from "../../../test-support/clock.js";
import { tempDir } from "../../../test-support/files.js";
import { testRegistry } from "../../../test-support/registry.js";
import { agentRunnerPort, sessionWorkflowContract } from "../src/index.js";

export const MAIN = "agent:main:main";

export const withJobs = (store, clock) => [provide(jobsPort, storeJobs({ store, clock }))];

/** Stands in for a model. It echoes the prompt, unless `next` or `pause` has scripted the turn. */
export function scriptedRunner() {
  const script = [];
  const runner = {
    turns: [],
    unavailable: undefined,
    whyUnavailable: () => runner.unavailable,
    async run(turn) {
      runner.turns.push(turn);
      return script.length > 0
        ? script.shift()(turn)
        : { status: "ok", text: `re: ${turn.prompt}` };
    },
    next: (step) => script.push(step),
    /** The turn runs until `finish()` or, unless it is `deaf`, until it is aborted. */
    pause({ deaf = false } = {}) {
      const started = deferred();
      const ended = deferred();
      script.push((turn) => {
        const abort = () => ended.resolve({ status: "aborted", text: "so far" });
        if (!deaf) turn.signal.addEventListener("abort", abort);
        started.resolve(turn);
        return ended.promise;
      });
      const finish = () => ended.resolve({ status: "ok", text: "done" });
      return { started: started.promise, finish };
    },
  };
  return runner;
}

/** A host on a real SQLite store. Hosts given the same `dir` share their data. */
export async function testHost({
  dir = tempDir(),
  clock = manualClock(),
  runner = scriptedRunner(),
  records = [],
  start = true,
  moreContracts = [],
  wrapStore = (store) => store,
  morePorts = (_store, _clock) => [],
  ...options
} = {}) {
  const store = await openSqliteStore({ file: join(dir, "store.db"), clock });
  onTestFinished(() => store.close());
  const writes = records.map((record) => ({ type: "put", ...record }));
  if (writes.length > 0) await store.commit([], writes);

  const files = directoryFiles(join(dir, "files"));
  const contract = sessionWorkflowContract({ workspaceDir: dir });
  const hooks = agentHooksContract();
  const ports = [provide(storePort, wrapStore(store)), provide(filesPort, files)];
  ports.push(...morePorts(store, clock));
  if (runner) ports.push(provide(agentRunnerPort, runner));
  const registry = testRegistry({
    contracts: [hooks, contract, ...moreContracts],
    ports,
    clock,
    ...options,
  });
  const service = registry.get(contract);
  const broadcasts = [];
  registry.onBroadcast((broadcast) => broadcasts.push(broadcast));
  if (start) await service.start();

  async function call(name, params = {}, scopes = SCOPES) {
    const operation = registry.operations().find((it) => it.name === name);
    return operation.handler(params, {
      scopes,
      connId: "c1",
      signal: new AbortController().signal,
    });
  }
  let lastRun = 0;
  const send = (message, idempotencyKey = `auto-${++lastRun}`, sessionKey = "main") =>
    call("chat.send", { sessionKey, message, idempotencyKey });

  return {
    dir,
    clock,
    store,
    files,
    runner,
    registry,
    service,
    hooks: registry.get(hooks),
    call,
    send,
    ask: async (message, runId) => service.wait((await send(message, runId)).runId),
    events: (name) => broadcasts.filter(({ event }) => event === name).map((it) => it.payload),
    messages: async (sessionKey = "main") => (await call("chat.history", { sessionKey })).messages,
    row: async () => (await call("sessions.list")).sessions.find(({ key }) => key === MAIN),
    /** All that a crash at this moment would leave. */
    async snapshot(prefix = "sessions/") {
      const page = await store.list({ prefix, limit: 10_000 });
      return page.records.map(({ key, value, expiresAt }) => ({ key, value, expiresAt }));
    },
    /** Loads a plugin and gives its `api`. */
    async load(id, register = () => {}, pluginOptions = {}) {
      let kept;
      await registry.load({ id, register: (api) => register((kept = api)) }, pluginOptions);
      return kept;
    },
  };
}

export const inject = (api, text, fields = {}) =>
  api.session.workflow.enqueueNextTurnInjection({ sessionKey: "main", text, ...fields });

export const extend = (api, namespace, fields = {}) =>
  api.session.state.registerSessionExtension({ namespace, description: "State", ...fields });

export const texts = (messages) => messages.map(({ content }) => content[0].text);

export const injected = (turn) => turn.injections.map(({ text }) => text);

export const invalid = (pattern) => ({
  code: "INVALID_REQUEST",
  message: expect.stringMatching(pattern),
});
