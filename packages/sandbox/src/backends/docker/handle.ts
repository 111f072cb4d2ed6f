import { posix } from "node:path";
import { messageOf } from "@holdfast/registry-core";
import { createMountedBridge } from "../../bridge/index.js";
import { mountsOf } from "../../bridge/mounts.js";
import { createProcessCleanup } from "../../shell/process-cleanup.js";
import type {
  SandboxBackendCommandParams,
  SandboxBackendCommandResult,
  SandboxBackendHandle,
} from "../../types/backend.js";
import type { Container } from "./container.js";
import { execFlags, prepareExec, type PreparedExec } from "./exec.js";

const KILLED = 137;
const ENGINE_COMPLAINT = /^(?:error|cannot connect|failed to connect)/im;

export function containerHandle(container: Container): SandboxBackendHandle {
  const { engine, params } = container;
  const { runtimeId, workspaceDir, agentWorkspaceDir, assertRuntimeCurrent } = params;
  const { image, workdir, env: configuredEnv } = params.cfg.docker;
  const mounts = mountsOf({ ...params, workspaceAccess: params.cfg.workspaceAccess }, workdir);
  const workdirRoots = mounts.map(({ containerRoot }) => containerRoot);

  function runScript(
    target: string,
    { script, args = [], stdin, signal, allowFailure }: SandboxBackendCommandParams,
  ): Promise<SandboxBackendCommandResult> {
    const shell = ["/bin/sh", "-c", script, "holdfast-sandbox", ...args];
    return engine.run([...execFlags(engine), target, ...shell], { stdin, signal, allowFailure });
  }

  async function runShellCommand(
    command: SandboxBackendCommandParams,
  ): Promise<SandboxBackendCommandResult> {
    const id = await container.running();
    assertRuntimeCurrent();
    return runScript(id, command);
  }

  /** The client's exit codes are the command's too, so only the engine can tell them apart. */
  async function lossOf(id: string): Promise<string | undefined> {
    try {
      return (await engine.inspect(id))?.running
        ? undefined
        : `The container ${runtimeId} stopped.`;
    } catch (error) {
      return messageOf(error);
    }
  }

  return {
    id: engine.name,
    runtimeId,
    runtimeLabel: runtimeId,
    workdir,
    env: configuredEnv,
    configLabel: image,
    configLabelKind: "Image",
    workdirValidation: "backend",
    workdirRoots,
    runShellCommand,

    async buildExecSpec(request) {
      const id = await container.running();
      const exec = await prepareExec(engine, id, {
        ...request,
        workdir: request.workdir ?? workdir,
        env: { ...configuredEnv, ...request.env },
      });
      return {
        argv: [engine.name, ...exec.args],
        env: engine.env,
        stdinMode: "pipe-open",
        assertCurrent: assertRuntimeCurrent,
        finalizeToken: exec,
        transportFailure: async ({ exitCode, stderrTail }) =>
          exitCode === KILLED || ENGINE_COMPLAINT.test(stderrTail) ? lossOf(id) : undefined,
      };
    },

    async finalizeExec({ token }) {
      await (token as PreparedExec | undefined)?.cleanup();
    },

    async validateWorkdir(dir) {
      if (dir === workdir) return dir;
      const { stdout } = await runShellCommand({
        script: 'if cd -P -- "$1" 2>/dev/null; then printf %s "$PWD"; fi',
        args: [posix.resolve(workdir, dir)],
      });
      const real = stdout.toString();
      return workdirRoots.some((root) => `${real}/`.startsWith(`${root}/`)) ? real : null;
    },

    createFsBridge: ({ sandbox }) =>
      createMountedBridge({ sandbox: { ...sandbox, workspaceDir, agentWorkspaceDir } }),

    prepareProcessCleanup(env) {
      const cleanup = createProcessCleanup((command) => runScript(runtimeId, command), env);
      return {
        ...cleanup,
        terminate: () =>
          cleanup.terminate().catch(async (unconfirmed: unknown) => {
            // A container that has stopped has no processes left.
            const state = await engine.inspect(runtimeId).catch(() => ({ running: true }));
            if (state?.running) throw unconfirmed;
          }),
      };
    },
  };
}
