import { createHash } from "node:crypto";
import { HoldfastError } from "@holdfast/registry-core";
import type { CreateReservedSandboxBackendParamsV1 } from "../../types/backend.js";
import { createFlags } from "./create-flags.js";
import type { ContainerState, Engine } from "./engine.js";
import { prepareExec } from "./exec.js";

export const LABELS = {
  scope: "holdfast.scope",
  image: "holdfast.image",
  agentWorkspace: "holdfast.agent-workspace",
  settings: "holdfast.settings",
} as const;

const SETUP_TIMEOUT_MS = 1_800_000;
const SETUP_OUTPUT_SHOWN = 2000;

/** A container has this name until its setup has succeeded, so a crash leaves none that looks done. */
export function draftName(runtimeId: string): string {
  return `${runtimeId}-setup`;
}

/** One scope's container, with the settings that it was opened with. */
export class Container {
  readonly engine: Engine;
  readonly params: CreateReservedSandboxBackendParamsV1;
  readonly #flags: string[];
  readonly #fingerprint: string;
  #check: Promise<string> | undefined;

  /** Gives a running container with these settings, in place of an idle one with others. */
  static async open(
    engine: Engine,
    asked: CreateReservedSandboxBackendParamsV1,
  ): Promise<Container> {
    let found = await engine.inspect(asked.runtimeId);
    // Agents that share a container would otherwise replace it in turns.
    const first = asked.cfg.scope === "shared" && found?.labels[LABELS.agentWorkspace];
    const params = first ? { ...asked, agentWorkspaceDir: first } : asked;
    const container = new Container(engine, params, await createFlags(engine, params));

    if (found && !container.#matches(found) && !found.busy) {
      // The old one stays if its successor has no image.
      await engine.ensureImage(params.cfg.docker.image);
      params.assertRuntimeCurrent();
      await engine.remove(found.id);
      found = undefined;
    }
    await container.#bringUp(found);
    return container;
  }

  private constructor(
    engine: Engine,
    params: CreateReservedSandboxBackendParamsV1,
    flags: string[],
  ) {
    this.engine = engine;
    this.params = params;
    this.#flags = flags;
    const { image, setupCommand } = params.cfg.docker;
    const settings = JSON.stringify([flags, image, setupCommand]);
    this.#fingerprint = createHash("sha256").update(settings).digest("hex");
  }

  /** Gives its id, after starting or making it again if it was stopped or removed by hand. */
  running(): Promise<string> {
    return (this.#check ??= this.engine
      .inspect(this.params.runtimeId)
      .then((found) => this.#bringUp(found))
      .finally(() => (this.#check = undefined)));
  }

  #matches({ labels }: ContainerState): boolean {
    return labels[LABELS.settings] === this.#fingerprint;
  }

  async #bringUp(found: ContainerState | undefined): Promise<string> {
    if (!found) return this.#create();
    if (!this.#matches(found)) {
      const problem = `The container ${this.params.runtimeId} is in use with other settings.`;
      throw new HoldfastError("SANDBOX_SETTINGS_CHANGED", problem, {
        remedy: 'Try again when its commands have ended, or run "holdfast sandbox recreate".',
        retryable: true,
      });
    }
    if (!found.running) await this.#change(["start", found.id]);
    return found.id;
  }

  async #create(): Promise<string> {
    const { runtimeId, scopeKey, agentWorkspaceDir, cfg } = this.params;
    const { image, setupCommand } = cfg.docker;
    await this.engine.ensureImage(image);
    this.params.assertRuntimeCurrent();
    await this.engine.remove(draftName(runtimeId));

    const labels = [
      `${LABELS.scope}=${scopeKey}`,
      `${LABELS.image}=${image}`,
      `${LABELS.agentWorkspace}=${agentWorkspaceDir}`,
      `${LABELS.settings}=${this.#fingerprint}`,
    ].flatMap((label) => ["--label", label]);
    const naming = ["--name", draftName(runtimeId), ...labels];
    const idle = ["--entrypoint", "sleep", image, "infinity"];
    const id = (await this.#change(["create", ...naming, ...this.#flags, ...idle])).trim();
    try {
      await this.#change(["start", id]);
      if (setupCommand?.trim()) await this.#setUp(id, setupCommand);
      await this.#change(["rename", id, runtimeId]);
      return id;
    } catch (error) {
      // If this fails too, the next attempt or the removal takes the draft away.
      await this.engine.remove(id).catch(() => {});
      throw error;
    }
  }

  async #setUp(id: string, command: string): Promise<void> {
    const { workdir, env = {} } = this.params.cfg.docker;
    const exec = await prepareExec(this.engine, id, { command, workdir, env, usePty: false });
    const signal = AbortSignal.timeout(SETUP_TIMEOUT_MS);
    try {
      this.params.assertRuntimeCurrent();
      const result = await this.engine.run(exec.args, { signal, allowFailure: true });
      if (result.code === 0) return;
      const said = result.stderr.toString().trim().slice(-SETUP_OUTPUT_SHOWN);
      throw setupFailed(`exited with code ${result.code}${said && ` (${said})`}`);
    } catch (error) {
      throw signal.aborted ? setupFailed("did not end in 30 minutes") : error;
    } finally {
      await exec.cleanup();
    }
  }

  #change(args: string[]): Promise<string> {
    this.params.assertRuntimeCurrent();
    return this.engine.call(args);
  }
}

function setupFailed(how: string): HoldfastError {
  const field = "sandbox.docker.setupCommand";
  return new HoldfastError("SANDBOX_SETUP_FAILED", `${field} ${how}.`, {
    field,
    remedy: "It runs with the sandbox's own user, network, capDrop and readOnlyRoot settings.",
  });
}
