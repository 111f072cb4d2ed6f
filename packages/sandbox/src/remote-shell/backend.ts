import { posix } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import { createRemoteShellSandboxFsBridge } from "../bridge/index.js";
import { createProcessCleanup } from "../shell/process-cleanup.js";
import { shellCommand, shellQuote } from "../shell/quote.js";
import { MARK_VARIABLE } from "../shell/stop-script.js";
import type {
  CreateReservedSandboxBackendParamsV1,
  CreateSandboxBackendParams,
  SandboxBackendHandle,
} from "../types/backend.js";
import { assertCompleteCommand } from "./command-check.js";
import { pathWithin, runtimeNameOf } from "./paths.js";
import { RemoteRuntime, type StagedExec } from "./runtime.js";
import { REAL_DIRECTORY } from "./scripts.js";
import type { RemoteShellSandboxBackendOptions } from "./types.js";

/** A whole backend from a way to open a session. It starts nothing until the first operation. */
export async function createRemoteShellSandboxBackend(
  params: CreateSandboxBackendParams & Partial<CreateReservedSandboxBackendParamsV1>,
  options: RemoteShellSandboxBackendOptions,
): Promise<SandboxBackendHandle> {
  const { cfg } = params;
  const id = options.backendId ?? cfg.backend;
  if (cfg.docker.binds?.length) {
    const problem = `The sandbox backend "${id}" cannot mount sandbox.docker.binds.`;
    const remedy = "Remove them, or use the docker backend.";
    throw new HoldfastError("SANDBOX_CONFIG_INVALID", problem, { field: "docker.binds", remedy });
  }
  const placed = options.preprovisionedWorkdir;
  const runtimeId = options.runtimeId ?? placed?.runtimeId ?? runtimeNameOf(params.scopeKey);
  const runtime = new RemoteRuntime(params, options);
  const { workdir, agentDir } = runtime;
  const roots = agentDir ? [workdir, agentDir] : [workdir];
  /** Each with the mark of its processes. */
  const unfinalized = new Map<StagedExec, string | undefined>();

  return {
    id,
    runtimeId,
    runtimeLabel: runtimeId,
    workdir,
    env: cfg.docker.env,
    configLabel: options.configLabel,
    configLabelKind: options.configLabelKind,
    workdirValidation: "backend",
    workdirRoots: roots,

    runShellCommand: (command) => runtime.runScript(command),

    async validateWorkdir(dir) {
      if (dir.includes("\0")) return null;
      for (const root of roots) {
        const relative = pathWithin(root, posix.resolve(workdir, dir));
        if (relative === undefined) continue;
        const args = [root, relative, placed ? "placed" : "seeded"];
        const { stdout } = await runtime.runScript({ script: REAL_DIRECTORY, args });
        return stdout.toString().split("\0")[1] ?? null;
      }
      return null;
    },

    async buildExecSpec({ command, workdir: dir = workdir, env, usePty }) {
      assertCompleteCommand(command);
      const enter = `cd ${shellQuote(posix.resolve(workdir, dir))}`;
      const run = shellCommand(["/bin/sh", "-c", "--", command]);
      const remoteCommand = `${enter} && exec ${run}`;
      const staged = await runtime.stageExec({ remoteCommand, env, tty: usePty });
      unfinalized.set(staged, env[MARK_VARIABLE]);
      const { argv, env: transportEnv, cwd, transportFailure } = staged.prepared;
      return {
        argv,
        env: transportEnv,
        cwd,
        stdinMode: "pipe-open",
        assertCurrent: params.assertRuntimeCurrent ?? staged.prepared.assertCurrent,
        finalizeToken: staged,
        transportFailure,
      };
    },

    async finalizeExec({ exitCode, token }) {
      const staged = token as StagedExec;
      if (!unfinalized.delete(staged)) return;
      // After a success the script has removed itself. A machine that is gone takes it along.
      if (exitCode !== 0) await staged.prepared.cleanup().catch(() => {});
      await staged.session.dispose();
    },

    prepareProcessCleanup(env) {
      const cleanup = createProcessCleanup((command) => runtime.runCleanup(command), env, {
        ownStartGuard: true,
      });
      return {
        ...cleanup,
        async terminate() {
          // A command that is still on its way must find no script, or it would start afterwards.
          for (const [staged, mark] of unfinalized) {
            if (mark === cleanup.env[MARK_VARIABLE]) await staged.prepared.cleanup();
          }
          await cleanup.terminate();
        },
      };
    },

    createFsBridge: ({ sandbox }) =>
      createRemoteShellSandboxFsBridge({
        sandbox,
        runtime: {
          remoteWorkspaceDir: workdir,
          remoteAgentWorkspaceDir: agentDir ?? workdir,
          runRemoteShellScript: (command) => runtime.runScript(command),
        },
      }),
  };
}
