import { HoldfastError, isHoldfastError } from "@holdfast/registry-core";
import { runProcess, type RunProcessOptions } from "../../shell/run-process.js";
import type { SandboxBackendCommandResult } from "../../types/backend.js";

export type EngineName = "docker" | "podman";

export interface EngineFacts {
  name: EngineName;
  rootless: boolean;
  /** Podman's client is talking to a service, as it does on macOS. */
  remote: boolean;
}

export interface ContainerState {
  id: string;
  running: boolean;
  /** A command is running in it. */
  busy: boolean;
  labels: Record<string, string | undefined>;
}

type RunOptions = Pick<RunProcessOptions, "stdin" | "signal" | "allowFailure">;

const CALL_TIMEOUT_MS = 120_000;
const PULL_TIMEOUT_MS = 1_800_000;
const DAEMON_DOWN =
  /^(?:error: )?(?:(?:cannot|unable to|failed to) connect to|error during connect|permission denied while trying to connect)/im;
const NO_CONTAINER = /no such (?:container|object)|no container with (?:name or )?id/i;

/** The `docker` or `podman` command. */
export class Engine {
  readonly name: EngineName;
  readonly env: NodeJS.ProcessEnv;
  #facts: EngineFacts | undefined;

  constructor(name: EngineName, env: NodeJS.ProcessEnv) {
    this.name = name;
    this.env = env;
  }

  async run(args: string[], options: RunOptions): Promise<SandboxBackendCommandResult> {
    try {
      return await runProcess({ argv: [this.name, ...args], env: this.env, ...options });
    } catch (cause) {
      if (!isHoldfastError(cause, "SANDBOX_PROGRAM_MISSING")) throw cause;
      throw new HoldfastError("SANDBOX_PROGRAM_MISSING", `${this.name} is not installed.`, {
        remedy: `Install it and put it on the PATH, or choose another sandbox backend.`,
        cause,
      });
    }
  }

  /** Gives the output of one of the engine's own commands. */
  async call(args: string[], timeoutMs: number = CALL_TIMEOUT_MS): Promise<string> {
    const signal = AbortSignal.timeout(timeoutMs);
    const result = await this.run(args, { signal, allowFailure: true }).catch((error: unknown) => {
      if (signal.aborted) throw this.#unreachable(`no answer in ${timeoutMs / 1000} s`);
      throw error;
    });
    if (result.code === 0) return result.stdout.toString();

    const said = result.stderr.toString().trim() || `exit code ${result.code}`;
    if (DAEMON_DOWN.test(said)) throw this.#unreachable(said);
    throw new HoldfastError("SANDBOX_ENGINE_FAILED", `${this.name} ${args[0]} failed: ${said}`);
  }

  async facts(): Promise<EngineFacts> {
    return (this.#facts ??= await (this.name === "podman" ? this.#podman() : this.#docker()));
  }

  async inspect(container: string): Promise<ContainerState | undefined> {
    const output = await this.call(["container", "inspect", container]).catch(ignoreNoContainer);
    if (output === undefined) return undefined;
    const [{ Id, State, Config, ExecIDs }] = JSON.parse(output) as [Inspected];
    return {
      id: Id,
      running: State.Running,
      busy: State.Running && Boolean(ExecIDs?.length),
      labels: Config.Labels ?? {},
    };
  }

  /** Also removes the anonymous volumes that its image declared. */
  async remove(container: string): Promise<void> {
    await this.call(["rm", "--force", "--volumes", container]).catch(ignoreNoContainer);
  }

  async ensureImage(image: string): Promise<void> {
    try {
      await this.call(["image", "inspect", image]).catch((error: unknown) => {
        if (!isHoldfastError(error, "SANDBOX_ENGINE_FAILED")) throw error;
        return this.call(["pull", "--quiet", image], PULL_TIMEOUT_MS);
      });
    } catch (cause) {
      if (!isHoldfastError(cause, "SANDBOX_ENGINE_FAILED")) throw cause;
      const problem = `${this.name} does not have the image "${image}" (${cause.problem}).`;
      throw new HoldfastError("SANDBOX_IMAGE_MISSING", problem, {
        field: "sandbox.docker.image",
        remedy: "Build or pull it, or set sandbox.docker.image to another.",
        cause,
      });
    }
  }

  async #docker(): Promise<EngineFacts> {
    const info = JSON.parse(await this.call(["info", "--format", "{{json .}}"])) as DockerInfo;
    // Some clients report a daemon that is down here, and exit with 0.
    if (info.ServerErrors?.length) throw this.#unreachable(info.ServerErrors.join("; "));
    const rootless = info.SecurityOptions?.includes("name=rootless") ?? false;
    return { name: "docker", rootless, remote: false };
  }

  async #podman(): Promise<EngineFacts> {
    const { host } = JSON.parse(await this.call(["info", "--format", "json"])) as PodmanInfo;
    return { name: "podman", rootless: host.security.rootless, remote: host.serviceIsRemote };
  }

  #unreachable(reason: string): HoldfastError {
    const problem = `The ${this.name} engine cannot be reached (${reason}).`;
    return new HoldfastError("SANDBOX_ENGINE_UNREACHABLE", problem, {
      remedy: `Start it, and check that "${this.name} info" works for this user.`,
      retryable: true,
    });
  }
}

interface Inspected {
  Id: string;
  State: { Running: boolean };
  Config: { Labels: Record<string, string> | null };
  ExecIDs: string[] | null;
}

interface DockerInfo {
  SecurityOptions?: string[] | null;
  ServerErrors?: string[];
}

interface PodmanInfo {
  host: { serviceIsRemote: boolean; security: { rootless: boolean } };
}

function ignoreNoContainer(error: unknown): undefined {
  const missing =
    isHoldfastError(error, "SANDBOX_ENGINE_FAILED") && NO_CONTAINER.test(error.problem);
  if (!missing) throw error;
  return undefined;
}
