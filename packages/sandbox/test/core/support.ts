import { join } from "node:path";
import { Writable } from "node:stream";
import { definePlugin, provide, storePort } from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";
import { onTestFinished } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { testRegistry } from "../../../../test-support/registry.js";
import { sandbox, sandboxContract } from "../../src/index.js";

/** A host with the sandbox contract on SQLite. Hosts given one `dir` share their store. */
export async function sandboxHost(options = {}) {
  const { dir = tempDir({ "workspace/notes.txt": "mine" }), clock, settings, agents } = options;
  const sqlite = await openSqliteStore({ file: join(dir, "store.sqlite"), clock });
  onTestFinished(() => sqlite.close());
  const store = options.wrapStore?.(sqlite) ?? sqlite;
  const workspaceDir = join(dir, "workspace");
  const contract = sandboxContract({
    workspaceDir,
    stateDir: join(dir, "state"),
    env: process.env,
    ...options.limits,
  });
  const logs = [];
  const registry = testRegistry({
    contracts: [contract, ...(options.contracts ?? [])],
    ports: [provide(storePort, store)],
    config: { agents: { defaults: { sandbox: { backend: "test", ...settings } }, ...agents } },
    log: (level, message) => logs.push(message),
    clock,
  });
  const service = registry.get(contract);
  const register = (backend, { id = "test", plugin = "backend" } = {}) =>
    registry.load(pluginOf(plugin, (api) => api.registerSandboxBackend(id, backend)));
  const rows = async () => (await service.list()).runtimes;
  const touch = async (request) => {
    await using opened = await service.open(request);
    return opened.runtimeId;
  };
  return { dir, workspaceDir, store, registry, service, register, rows, touch, logs };
}

export const pluginOf = (id, register) =>
  definePlugin({ id, uses: [sandbox], register: (api) => void register(api) });

/** A store as a database on another machine gives it. */
export const withoutSync = ({ sync: _sync, ...store }) => store;

/** A backend that runs commands with the host's shell, in the workspace that it is given. */
export function shellBackend({ reserved = true, onCreate, onRemove, handle, spec } = {}) {
  const seen = { created: [], removed: [], finalized: [] };
  let proposals = 0;
  const backend = {
    ...(reserved && { reserveRuntimeId: () => `box-${++proposals}` }),
    factory: async (params) => {
      seen.created.push(params);
      const overrides = await onCreate?.(params);
      const runtimeId = params.runtimeId ?? `plain-${params.scopeKey}`;
      return {
        id: params.cfg.backend,
        runtimeId,
        runtimeLabel: runtimeId,
        workdir: params.workspaceDir,
        configLabel: "sh",
        buildExecSpec: async ({ command, workdir, env }) => ({
          argv: ["/bin/sh", "-c", command],
          env: { PATH: process.env.PATH, ...env },
          cwd: workdir,
          stdinMode: "pipe-open",
          assertCurrent: params.assertRuntimeCurrent,
          finalizeToken: command,
          ...(await spec?.()),
        }),
        runShellCommand: () => Promise.reject(new Error("This backend has no bridge.")),
        finalizeExec: async (outcome) => void seen.finalized.push(outcome),
        ...handle,
        ...overrides,
      };
    },
    manager: {
      describeRuntime: async () => ({ running: true, configLabelMatch: true }),
      async removeRuntime({ entry }) {
        await onRemove?.(entry);
        seen.removed.push(entry);
      },
    },
  };
  return Object.assign(backend, seen);
}

export function collector() {
  const chunks = [];
  const sink = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
  const bytes = () => Buffer.concat(chunks);
  return Object.assign(sink, { bytes, text: () => bytes().toString() });
}

export async function run(opened, command, request) {
  const [stdout, stderr] = [collector(), collector()];
  const result = await opened.exec({ command, stdout, stderr, ...request });
  return { ...result, stdout: stdout.text(), stderr: stderr.text() };
}
