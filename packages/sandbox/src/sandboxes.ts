import { resolve } from "node:path";
import { type Call, messageOf, type Unsubscribe } from "@holdfast/registry-core";
import { refuseSecretReferences } from "./config.js";
import type { Environment } from "./environment.js";
import { Turnstile } from "./exec/turnstile.js";
import { openSandbox } from "./open-sandbox.js";
import { followOtherProcesses } from "./runtimes/changes.js";
import { DESCRIBE_MS, describeRow } from "./runtimes/describe.js";
import { isElsewhere, removeLeftCopies } from "./runtimes/elsewhere.js";
import type { Target } from "./runtimes/provision.js";
import { Pruner } from "./runtimes/prune.js";
import { forgetRuntime, removeRuntime } from "./runtimes/removal.js";
import { readRow, readRows, refOf, type StoredRow } from "./runtimes/rows.js";
import { rowFilter } from "./runtimes/selection.js";
import { WarmRuntimes } from "./runtimes/warm.js";
import { scopeKeyOf, sessionOf } from "./sessions.js";
import type {
  Sandbox,
  SandboxCallOptions,
  SandboxList,
  SandboxOpenOptions,
  SandboxRecreateParams,
  SandboxRemovalReport,
} from "./types/service.js";

type Removed = SandboxRemovalReport["removed"][number];

/** How many runtimes are described or removed at once. */
const ROWS_AT_ONCE = 8;

/** One host's sandboxes. It is loaded on first use. */
export class Sandboxes {
  readonly #env: Environment;
  readonly #turnstile: Turnstile;
  readonly #warm: WarmRuntimes;
  readonly #pruner: Pruner;
  readonly #open = new Set<Sandbox>();
  /** What the store must stay open for. */
  readonly #working = new Set<Promise<unknown>>();
  #following: Promise<Unsubscribe> | undefined;

  constructor(env: Environment) {
    const { maxRunning = 32, maxQueued = 1024 } = env.options;
    this.#env = env;
    this.#turnstile = new Turnstile(maxRunning, maxQueued);
    this.#warm = new WarmRuntimes(env);
    this.#pruner = new Pruner(env, this.#warm);
  }

  async open(request: SandboxOpenOptions): Promise<Sandbox> {
    const { registry, backends, options } = this.#env;
    const { signal, caller } = request;
    const session = sessionOf(request);
    const cfg = this.#env.configOf(session.agentId);
    cfg.backend = request.backend?.trim().toLowerCase() ?? cfg.backend;
    if (cfg.backend === "ssh") refuseSecretReferences(cfg);
    const scopeKey = scopeKeyOf(session, cfg.scope);
    const agentWorkspaceDir = resolve(request.workspaceDir ?? options.workspaceDir);

    let opened: Sandbox | undefined;
    try {
      return await registry.run(
        () => backends.select(cfg.backend),
        {
          label: `Opening the sandbox of ${scopeKey}`,
          publicLabel: "open a sandbox",
          signal,
          caller,
        },
        async (choice, call) => {
          const backend = await choice.load();
          const target = { ...session, backend, cfg, scopeKey, agentWorkspaceDir };
          return (opened = await this.#work(this.#openTarget(target, call)));
        },
      );
    } catch (error) {
      // The caller may have left just as it was ready.
      await opened?.close();
      throw error;
    }
  }

  async #openTarget(target: Target, call: Call): Promise<Sandbox> {
    const { registry, stopping } = this.#env;
    stopping.throwIfAborted();
    await this.#pruner.beforeRequest(target.cfg.backend, target.scopeKey, call.hold);
    const runtime = await this.#warm.enter(target, call.hold);
    const sandbox: Sandbox = openSandbox({
      registry,
      runtime,
      turnstile: this.#turnstile,
      hold: call.hold.extend(`the open sandbox ${runtime.provisioned.row.runtimeId}`),
      onClosed: () => this.#open.delete(sandbox),
    });
    this.#open.add(sandbox);
    try {
      call.throwIfAborted();
      stopping.throwIfAborted();
      return sandbox;
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  async list({ signal, caller }: SandboxCallOptions): Promise<SandboxList> {
    const env = this.#env;
    const { clock } = env.registry;
    // Only from the first listing on, since a watch polls the store.
    await (this.#following ??= followOtherProcesses(env).catch((error: unknown) => {
      this.#following = undefined;
      throw error;
    }));
    const { mode, backend: defaultBackend, scope, workspaceAccess } = env.configOf(undefined);
    const rows = (await readRows(env.store))
      .map(({ row }) => ({ ...row, lastUsedAtMs: this.#warm.lastUseOf(row) }))
      .sort((a, b) => b.lastUsedAtMs - a.lastUsedAtMs);
    const due = clock.elapsed() + DESCRIBE_MS;
    const runtimes = await fewAtOnce(rows, signal, (row) =>
      describeRow(env, row, { signal, caller, timeoutMs: Math.round(due - clock.elapsed()) }),
    );
    const backends = env.backends.describe();
    return { mode, defaultBackend, scope, workspaceAccess, backends, runtimes };
  }

  async recreate(
    which: SandboxRecreateParams,
    { signal, caller }: SandboxCallOptions,
  ): Promise<SandboxRemovalReport> {
    const matches = rowFilter(this.#env, which);
    const rows = (await readRows(this.#env.store)).filter(({ row }) => matches(row));
    return this.#removeEach(rows, signal, async (stored) => {
      const removed: Removed = refOf(stored.row);
      try {
        await removeRuntime(this.#env, stored, { onlyIfUnused: false, caller });
      } catch (error) {
        if (!which.force || this.#env.registry.closing) throw error;
        removed.leftBehind = this.#env.registry.secrets.redact(messageOf(error));
        await forgetRuntime(this.#env, stored);
      }
      await Promise.all(this.#warm.of(stored.row).map((runtime) => runtime.cool()));
      return removed;
    });
  }

  async prune({ signal, caller }: SandboxCallOptions): Promise<SandboxRemovalReport> {
    return this.#removeEach(await this.#pruner.expired(), signal, async (stored) =>
      (await this.#pruner.remove(stored, caller)) ? refOf(stored.row) : undefined,
    );
  }

  async sweep(part: "shared" | "local"): Promise<void> {
    await this.#work(this.#pruner.periodically(part));
    if (part === "local") await this.#work(removeLeftCopies(this.#env));
  }

  /** For another replica, which cannot reach the runtime. Gives whether it is gone. */
  async removeIfHere(key: string, reservation: string): Promise<boolean> {
    const stored = await readRow(this.#env.store, key);
    if (stored?.row.reservation !== reservation) return true;
    if (await isElsewhere(this.#env, stored.row)) return false;
    await this.#work(removeRuntime(this.#env, stored, { onlyIfUnused: false }));
    await Promise.all(this.#warm.of(stored.row).map((runtime) => runtime.cool()));
    return true;
  }

  /** Ends every command, and gives up this process's leases. */
  async stop(): Promise<void> {
    await Promise.all([...this.#open].map((sandbox) => sandbox.close()));
    // Also before the wait, so that a backend which never answers leaves no timer running.
    await this.#warm.coolAll();
    await Promise.allSettled([...this.#working, this.#pruner.sweeping]);
    (await this.#following?.catch(() => undefined))?.();
    await this.#warm.coolAll();
  }

  async #removeEach(
    rows: readonly StoredRow[],
    signal: AbortSignal | undefined,
    remove: (stored: StoredRow) => Promise<Removed | undefined>,
  ): Promise<SandboxRemovalReport> {
    const report: SandboxRemovalReport = { removed: [], failed: [] };
    await fewAtOnce(rows, signal, async (stored) => {
      try {
        const removed = await this.#work(remove(stored));
        if (removed) report.removed.push(removed);
      } catch (error) {
        const message = this.#env.registry.secrets.redact(messageOf(error));
        report.failed.push({ ...refOf(stored.row), message });
      }
    });
    return report;
  }

  #work<T>(work: Promise<T>): Promise<T> {
    this.#working.add(work);
    return work.finally(() => this.#working.delete(work));
  }
}

function fewAtOnce<T, R>(
  items: readonly T[],
  signal: AbortSignal | undefined,
  task: (item: T) => Promise<R>,
): Promise<R[]> {
  const turnstile = new Turnstile(ROWS_AT_ONCE);
  const inTurn = (item: T): Promise<R> =>
    turnstile.run(async () => {
      signal?.throwIfAborted();
      return task(item);
    });
  return Promise.all(items.map(inTurn));
}
