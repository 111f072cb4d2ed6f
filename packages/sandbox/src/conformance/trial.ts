import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Writable } from "node:stream";
import {
  createRegistry,
  definePlugin,
  type Plugin,
  provide,
  type Registry,
  type Store,
  storePort,
} from "@holdfast/registry-core";
import { expect } from "vitest";
import type { SandboxSettings } from "../config.js";
import { sandboxContract } from "../index.js";
import { sandbox as sandboxToken } from "../plugin.js";
import type { SandboxBackendHandle, SandboxBackendRegistration } from "../types/backend.js";
import type {
  Sandbox,
  SandboxExecRequest,
  SandboxExecResult,
  SandboxService,
} from "../types/service.js";

export interface SandboxSubject {
  /** The backend's id. A built-in backend needs neither `registration` nor `plugin`. */
  id: string;
  /** An empty store, such as `await openSqliteStore({ file: ":memory:" })`. The suite closes it. */
  store: Store & { close?(): Promise<void> };
  registration?: SandboxBackendRegistration | undefined;
  /** A plugin that registers the backend. */
  plugin?: Plugin | undefined;
  pluginConfig?: Record<string, unknown> | undefined;
  /** Goes into `agents.defaults.sandbox`. */
  settings?: SandboxSettings | undefined;
  /** What the transports of a built-in backend inherit. By default, this process's. */
  env?: NodeJS.ProcessEnv | undefined;
  /** Runs after the test's runtime has been removed. */
  close?(): void | Promise<void>;
}

export type Check = (trial: Trial) => Promise<void>;
export type Checks = Record<string, Check>;
export type Ran = SandboxExecResult & { stdout: Buffer; stderr: Buffer };
export type RunOptions = Omit<SandboxExecRequest, "command"> & { onStdout?: () => void };

/** Set for transports, and so expected in no command. */
export const HOST_ONLY_VARIABLE = "HOLDFAST_CONFORMANCE_HOST_ONLY";

export async function runCheck(check: Check, subject: SandboxSubject): Promise<void> {
  const dir = await realpath(await mkdtemp(join(tmpdir(), "holdfast conformancé-")));
  const trial = new Trial(subject, dir);
  try {
    await mkdir(trial.workspaceDir);
    await check(trial);
  } finally {
    await trial.end();
    await subject.store.close?.();
    await subject.close?.();
    await rm(dir, { recursive: true, force: true });
  }
}

/** A host with one backend and a throwaway workspace. */
export class Trial {
  readonly subject: SandboxSubject;
  readonly dir: string;
  readonly workspaceDir: string;
  #host: { registry: Registry; service: SandboxService } | undefined;
  #open: Sandbox[] = [];

  constructor(subject: SandboxSubject, dir: string) {
    this.subject = subject;
    this.dir = dir;
    this.workspaceDir = join(dir, "workspace");
  }

  /** Starts a host, in place of the one before it and on the same store. */
  async start(settings: SandboxSettings = {}): Promise<SandboxService> {
    await this.#stop();
    const { id, store, registration, plugin, pluginConfig, env = process.env } = this.subject;
    const contract = sandboxContract({
      workspaceDir: this.workspaceDir,
      stateDir: join(this.dir, "state"),
      env: { ...env, [HOST_ONLY_VARIABLE]: "1" },
    });
    const sandbox = { ...this.subject.settings, mode: "all", backend: id, ...settings };
    const registry = createRegistry({
      contracts: [contract],
      ports: [provide(storePort, store)],
      config: { agents: { defaults: { sandbox } } },
    });
    this.#host = { registry, service: registry.get(contract) };
    if (plugin) await registry.load(plugin, { config: pluginConfig });
    if (registration) await registry.load(pluginOf(id, registration));
    return this.#host.service;
  }

  /** Starts a host if there is none. */
  async open(): Promise<Sandbox> {
    const sandbox = await (this.#host?.service ?? (await this.start())).open();
    this.#open.push(sandbox);
    return sandbox;
  }

  /** A second handle on an open sandbox's runtime, straight from the factory. */
  async handleOf(sandbox: Sandbox): Promise<SandboxBackendHandle> {
    const { service } = this.#host!;
    const [row] = (await service.list()).runtimes;
    const params = {
      sessionKey: "agent:main:main",
      scopeKey: sandbox.scopeKey,
      workspaceDir: row!.workspaceDir,
      agentWorkspaceDir: this.workspaceDir,
      cfg: sandbox.config,
      runtimeId: sandbox.runtimeId,
      assertRuntimeCurrent: () => {},
    };
    return service.requireSandboxBackendFactory(sandbox.backendId)(params);
  }

  async end(): Promise<void> {
    await this.#closeSandboxes();
    await this.#host?.service.recreate({ all: true });
    await this.#stop();
  }

  async #closeSandboxes(): Promise<void> {
    await Promise.all(this.#open.splice(0).map((sandbox) => sandbox.close()));
  }

  async #stop(): Promise<void> {
    await this.#closeSandboxes();
    await this.#host?.registry.close();
  }
}

export async function run(
  sandbox: Sandbox,
  command: string,
  { onStdout, ...options }: RunOptions = {},
): Promise<Ran> {
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  const sinks = { stdout: sink(stdout, onStdout), stderr: sink(stderr) };
  const result = await sandbox.exec({ command, ...sinks, ...options });
  return { ...result, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) };
}

/** What a command that must succeed prints. */
export async function output(
  sandbox: Sandbox,
  command: string,
  options?: RunOptions,
): Promise<string> {
  const { stdout, stderr, ...result } = await run(sandbox, command, options);
  expect(result, `${command}\n${stderr.toString()}`).toEqual({ outcome: "exited", exitCode: 0 });
  return stdout.toString();
}

function sink(chunks: Buffer[], onChunk?: () => void): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      chunks.push(chunk);
      onChunk?.();
      done();
    },
  });
}

function pluginOf(id: string, registration: SandboxBackendRegistration): Plugin {
  return definePlugin({
    id: "conformance",
    uses: [sandboxToken],
    register(api) {
      api.registerSandboxBackend(id, registration);
    },
  });
}
