import { join } from "node:path";
import { missingApiMembers } from "@holdfast/interop";
import { definePlugin, valueAt } from "@holdfast/registry-core";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { modelServer } from "../../../test-support/model-server.js";
import { testHost } from "./test-host.js";

function pluginDir(source: string) {
  return tempDir({
    "plugins/demo/openclaw.plugin.json": JSON.stringify({ id: "demo", configSchema: {} }),
    "plugins/demo/index.ts": source,
  });
}

test("IO-4 a system event reaches the session's next turn, once", async () => {
  const model = await modelServer(() => ({ text: "Done." }));
  const dir = pluginDir(`export default (api) => api.registerCommand({
    name: "note",
    description: "Leaves a note",
    handler({ sessionKey }) {
      const { enqueueSystemEvent } = api.runtime.system;
      const texts = ["The build failed.", "The build failed.", " "];
      return { text: texts.map((text) => enqueueSystemEvent(text, { sessionKey })).join() };
    },
  });`);
  const host = await testHost(dir, { config: model.config });
  await host.serve({ port: 0 });
  for (const message of ["/note", "First", "Second"]) {
    const { runId } = await host.sessions.send({
      sessionKey: "main",
      message,
      idempotencyKey: message,
    });
    await host.sessions.wait(runId);
  }
  const asked = model.requests.map(({ messages }) => messages.at(-1)?.content);
  expect(asked).toEqual(["System: The build failed.\n\nFirst", "Second"]);
});

test("IO-5 the SDK's free functions use the host of the plugin that imported them", async () => {
  const dir = pluginDir(`
    import { runCommandWithTimeout } from "openclaw/plugin-sdk/process-runtime";
    import { resolveStateDir } from "openclaw/plugin-sdk/state-paths";
    export default (api) => api.registerService({
      id: "demo",
      async start({ stateDir }) {
        const { stdout } = await runCommandWithTimeout(["echo", resolveStateDir()], 60_000);
        api.logger.info(stdout.trim() + " is " + stateDir);
      },
    });`);
  const log = vi.fn();
  await (await testHost(dir, { log })).plugins.loadAll();
  const state = join(dir, "data/state");
  expect(log.mock.calls.map(([, message]) => message)).toContain(`${state} is ${state}`);
});

test("IO-6 missingApiMembers lists nothing that the host has", async () => {
  const host = await testHost(tempDir({}), { pluginPaths: [] });
  const register = vi.fn();
  await host.registry.load(definePlugin({ id: "probe", register }));
  const has = (path: string) => valueAt(register.mock.calls[0][0], path) !== undefined;
  expect(["runtime.state.resolveStateDir", "runtime.state.openKeyedStore"].every(has)).toBe(true);
  expect(missingApiMembers.filter(has)).toEqual([]);
});
