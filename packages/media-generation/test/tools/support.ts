import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { agentHooksContract } from "@holdfast/agent-hooks";
import {
  deferred,
  guardedFetchPort,
  jobsPort,
  mediaPort,
  provide,
  storePort,
} from "@holdfast/registry-core";
import { directoryMedia, openSqliteStore, storeJobs } from "@holdfast/store";
import { expect, onTestFinished } from "vitest";
import mediaTools from "../../../../plugins/media-tools/src/index.js";
import { manualClock } from "../../../../test-support/clock.js";
import { tempDir } from "../../../../test-support/files.js";
import { eventually } from "../../../../test-support/holdfast.js";
import { testRegistry } from "../../../../test-support/registry.js";
import { mediaGenerationContract } from "../../src/index.js";
import { sessionWakerPort } from "../../src/tasks/session-port.js";
import { PICTURE as SAMPLE, pluginOf } from "../providers.js";

export const PICTURE = SAMPLE.buffer;
export const EDITS = {
  capabilities: { generate: {}, edit: { enabled: true, maxInputImages: 16 } },
};
export const REMOTE = "https://pictures.example/cat.png";

/** A step that waits until the test opens it. */
export function gate() {
  const reached = deferred<unknown>();
  const opened = deferred<unknown>();
  const pass = (value?: unknown) => (reached.resolve(value), opened.promise);
  return { pass, reached: reached.promise, open: (value?: unknown) => opened.resolve(value) };
}

export async function settle() {
  for (let turn = 0; turn < 10; turn++) await nextTurn();
}

/**
 * A registry on a real store and media folder; those given one `dir` share them. The session and
 * fetch ports record their calls, and the plugin's own tests use the real ones.
 */
export async function toolHost(providers = [], options = {}) {
  const { dir = tempDir({ "work/cat.png": PICTURE }), clock = manualClock(), log = [] } = options;
  const store = await openSqliteStore({ file: join(dir, "store.db"), clock });
  onTestFinished(() => store.close());

  const folder = directoryMedia(join(dir, "media"));
  const media = {
    ...folder,
    findByPath: options.findByPath,
    async save(name, file) {
      await options.beforeSave?.(file);
      const saved = await folder.save(name, file).finally(() => log.push("saved"));
      await options.afterSave?.();
      return saved;
    },
    async delete(id) {
      await options.beforeDelete?.();
      return folder.delete(id).finally(() => log.push("deleted"));
    },
  };
  const reports = [];
  const waker = {
    requireKey: (key) => (key.startsWith("agent:") ? key : `agent:main:${key}`),
    open: async () => {},
    async wake(key, report) {
      await options.beforeWake?.();
      log.push("woken");
      reports.push({ key, ...report });
    },
  };
  const fetched = [];
  async function fetchGuarded(url) {
    fetched.push(String(url));
    await options.beforeFetch?.();
    return { url, status: 200, headers: new Headers(), body: PICTURE };
  }

  const contract = mediaGenerationContract({ workspaceDir: join(dir, "work") });
  const hooks = agentHooksContract();
  const registry = testRegistry({
    contracts: [hooks, contract],
    ports: [
      provide(storePort, options.wrapStore?.(store) ?? store),
      provide(mediaPort, media),
      ...(options.withJobs ? [provide(jobsPort, storeJobs({ store, clock }))] : []),
      provide(guardedFetchPort, fetchGuarded),
      ...(options.noSessions ? [] : [provide(sessionWakerPort, waker)]),
    ],
    config: options.config,
    clock,
  });
  await registry.load(mediaTools);
  await registry.load(pluginOf("providers", providers));

  const service = registry.get(contract);
  const call = async (name, params = {}) =>
    registry
      .operations()
      .find((it) => it.name === name)
      .handler(params, {});
  const task = (taskId) => call("media.tasks.get", { taskId });

  return {
    dir,
    clock,
    store,
    registry,
    service,
    log,
    reports,
    fetched,
    call,
    task,
    tasks: async () => (await call("media.tasks.list")).tasks,
    offered: async () => (await registry.get(hooks).listTools()).map(({ name }) => name),
    toolOn: (generation, context = {}) => service.createTools({ generation, ...context })[0],
    /** Takes the path of every tool call, and gives the `details`. */
    async use(kind, args = {}, request = {}) {
      const name = `${kind}_generate`;
      const outcome = await registry
        .get(hooks)
        .invokeTool({ name, args: { prompt: "a cat", ...args }, ...request });
      if (!outcome.ok) throw new Error(outcome.error.message);
      return outcome.output.details;
    },
    until: (taskId, facts) =>
      eventually(async () => {
        const found = await task(taskId);
        expect(found).toMatchObject(facts);
        return found;
      }),
    savedFiles: () =>
      existsSync(media.root)
        ? readdirSync(media.root, { recursive: true, withFileTypes: true })
            .filter((entry) => entry.isFile())
            .map(({ name }) => name)
        : [],
  };
}

export const IN_MAIN = { sessionKey: "main" };
export const DELIVERED = { delivery: { status: "delivered" } };
