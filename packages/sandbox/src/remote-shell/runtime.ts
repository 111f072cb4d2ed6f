import { resolve } from "node:path";
import { oneAtATime } from "@holdfast/registry-core";
import { shellQuote } from "../shell/quote.js";
import { abortError } from "../shell/run-process.js";
import type {
  CreateSandboxBackendParams,
  SandboxBackendCommandParams,
  SandboxBackendCommandResult,
} from "../types/backend.js";
import { isCommandFailure, nameRemoteFailure } from "./failures.js";
import { checkedPreprovisionedDir, runtimeRootOf } from "./paths.js";
import { shellScript } from "./scripts.js";
import { refreshSkills, type Seed, seedRoot } from "./seeding.js";
import type {
  RemoteShellExecParams,
  RemoteShellPreparedExec,
  RemoteShellSandboxBackendOptions,
  RemoteShellSandboxSession,
} from "./types.js";

const ROOT_GONE = "holdfast: the runtime root is gone";

export interface StagedExec {
  prepared: RemoteShellPreparedExec;
  /** Stays open until the command has been finalized. */
  session: RemoteShellSandboxSession;
}

/** A scope's directories on the remote, made ready before whatever uses them. */
export class RemoteRuntime {
  readonly workdir: string;
  readonly agentDir: string | undefined;
  readonly #options: RemoteShellSandboxBackendOptions;
  readonly #seed: Seed | undefined;
  readonly #skillsDir: string | undefined;
  readonly #inTurn = oneAtATime();
  #seeding: Promise<void> | undefined;

  constructor(
    params: CreateSandboxBackendParams & { reservation?: string | undefined },
    options: RemoteShellSandboxBackendOptions,
  ) {
    this.#options = options;
    if (options.preprovisionedWorkdir) {
      this.workdir = checkedPreprovisionedDir(options.preprovisionedWorkdir.remoteWorkspaceDir);
      return;
    }
    const { cfg, workspaceDir: workspace, agentWorkspaceDir: agent } = params;
    const root = runtimeRootOf(cfg.ssh.workspaceRoot, params.scopeKey);
    const hasAgent = cfg.workspaceAccess !== "none" && resolve(agent) !== resolve(workspace);
    this.workdir = `${root}/workspace`;
    this.agentDir = hasAgent ? `${root}/agent` : undefined;
    const trees: Seed["trees"] = hasAgent ? { workspace, agent } : { workspace };
    this.#seed = { root, trees, reservation: params.reservation };
    this.#skillsDir = cfg.workspaceAccess === "rw" ? params.skillsWorkspaceDir : undefined;
  }

  runScript(params: SandboxBackendCommandParams): Promise<SandboxBackendCommandResult> {
    const { script, args, stdin, allowFailure, signal } = params;
    const command = shellScript(script, args);
    const run = (session: RemoteShellSandboxSession): Promise<SandboxBackendCommandResult> =>
      session.runCommand({ remoteCommand: `${this.#rootCheck()}\n${command}`, stdin, signal });

    return this.#whenReady(() => this.#inSession(run), signal).catch((error: unknown) => {
      if (!isCommandFailure(error)) throw error;
      const explained = this.#options.explainFailure?.(error);
      if (explained || !allowFailure) throw explained ?? error;
      return { stdout: error.stdout, stderr: error.stderr, code: error.code };
    });
  }

  /** Seeds nothing, and also runs once the runtime is being removed. */
  runCleanup(params: SandboxBackendCommandParams): Promise<SandboxBackendCommandResult> {
    const { script, args, ...rest } = params;
    const command = { ...rest, remoteCommand: shellScript(script, args), isCleanup: true };
    return this.#inSession((session) => session.runCommand(command));
  }

  stageExec(params: RemoteShellExecParams): Promise<StagedExec> {
    const stage = async (): Promise<StagedExec> => {
      const session = await this.#options.createSession();
      try {
        const prepared = await session.prepareExec({
          ...params,
          precondition: this.#rootCheck(),
          reservation: this.#seed?.reservation,
        });
        return { session, prepared };
      } catch (error) {
        await session.dispose();
        throw error;
      }
    };
    return this.#named("Staging the command", this.#whenReady(stage));
  }

  /** Rides on each launch, since a reboot may empty /tmp under a runtime that was seeded. */
  #rootCheck(): string {
    if (!this.#seed) return "";
    const root = shellQuote(this.#seed.root);
    return `[ -O ${root} ] && [ ! -L ${root} ] || { echo '${ROOT_GONE}' >&2; exit 1; }`;
  }

  async #whenReady<T>(operation: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (signal?.aborted) throw abortError(signal);
    const seeding = this.#seeded();
    await unlessAborted(this.#withSkills(seeding), signal);
    try {
      return await operation();
    } catch (error) {
      if (!isCommandFailure(error) || !error.stderr.includes(ROOT_GONE)) throw error;
      if (this.#seeding === seeding) this.#seeding = undefined;
      await unlessAborted(this.#withSkills(this.#seeded()), signal);
      return operation();
    }
  }

  #seeded(): Promise<void> {
    const seed = this.#seed;
    if (!seed) return Promise.resolve();
    this.#seeding ??= this.#named(
      "Seeding the workspace",
      this.#inSession((session) => seedRoot(session, seed)),
    ).catch((error: unknown) => {
      this.#seeding = undefined;
      throw error;
    });
    return this.#seeding;
  }

  async #withSkills(seeding: Promise<void>): Promise<void> {
    await seeding;
    const [skillsDir, seed] = [this.#skillsDir, this.#seed];
    if (!skillsDir || !seed) return;
    const refresh = async (session: RemoteShellSandboxSession): Promise<void> => {
      // The root may have vanished since it was seeded.
      await seedRoot(session, seed);
      await refreshSkills(session, this.workdir, skillsDir);
    };
    await this.#inTurn(() => this.#named("Refreshing the skills", this.#inSession(refresh)));
  }

  async #inSession<T>(work: (session: RemoteShellSandboxSession) => Promise<T>): Promise<T> {
    const session = await this.#options.createSession();
    try {
      return await work(session);
    } finally {
      await session.dispose();
    }
  }

  #named<T>(step: string, work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => {
      if (!isCommandFailure(error)) throw error;
      throw this.#options.explainFailure?.(error) ?? nameRemoteFailure(step, error);
    });
  }
}

/** Seeding is shared between callers, so one that gives up only stops waiting. */
function unlessAborted(work: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  if (!signal) return work;
  return new Promise((done, failed) => {
    const onAbort = (): void => failed(abortError(signal));
    if (signal.aborted) onAbort();
    signal.addEventListener("abort", onAbort);
    void work.then(done, failed).finally(() => signal.removeEventListener("abort", onAbort));
  });
}
