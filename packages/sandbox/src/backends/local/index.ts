import { randomBytes } from "node:crypto";
import { createMountedBridge } from "../../bridge/index.js";
import { mountsOf } from "../../bridge/mounts.js";
import { realMountedDirectory } from "../../bridge/real-directory.js";
import { runProcess } from "../../shell/run-process.js";
import type {
  CreateReservedSandboxBackendParamsV1,
  ReservedSandboxBackend,
  SandboxBackendHandle,
} from "../../types/backend.js";
import type { BuiltInContext } from "../../types/service.js";
import { cannotStart, findBubblewrap, isolation, WORKDIR } from "./bubblewrap.js";
import { launch } from "./launch.js";
import { endMarked, markArguments, prepareProcessCleanup } from "./stop.js";

const LABEL = "bubblewrap";

/** Each command gets a sandbox of its own from bubblewrap. Only the workspace outlasts it. */
export function localBackend(context: BuiltInContext): ReservedSandboxBackend {
  return {
    onOneMachine: true,
    reserveRuntimeId: () => `holdfast-local-${randomBytes(6).toString("hex")}`,
    resolveWorkdir: () => WORKDIR,
    factory: (params) => createHandle(context, params),
    manager: {
      describeRuntime: async ({ entry }) => ({
        running: entry.runtimeState === "ready",
        actualConfigLabel: LABEL,
        configLabelMatch: true,
      }),
      // The workspace is the host's to remove. Where bubblewrap cannot run, nothing was started.
      async removeRuntime({ entry }) {
        if (process.platform === "linux") await endMarked(entry.containerName);
      },
    },
  };
}

async function createHandle(
  context: BuiltInContext,
  params: CreateReservedSandboxBackendParamsV1,
): Promise<SandboxBackendHandle> {
  const { cfg, runtimeId, assertRuntimeCurrent, workspaceDir, agentWorkspaceDir } = params;
  const { workspaceAccess } = cfg;
  const mounts = mountsOf({ workspaceDir, agentWorkspaceDir, workspaceAccess }, WORKDIR);
  const privateDirs = [context.privateDirs, context.env.HOME, cfg.workspaceRoot, agentWorkspaceDir]
    .flat()
    .filter((dir) => dir !== undefined);
  const bubblewrap = [
    findBubblewrap(context.env),
    ...markArguments(runtimeId),
    ...isolation(mounts, workspaceAccess !== "ro", privateDirs),
  ];

  async function failureToStart(workdir: string): Promise<Error | undefined> {
    const trial = launch(bubblewrap, { script: ":", workdir, env: {} });
    const { code, stderr } = await runProcess({ ...trial, allowFailure: true });
    return code === 0 ? undefined : cannotStart(stderr.toString() || `exit code ${code}`);
  }

  const failure = await failureToStart(WORKDIR);
  if (failure) throw failure;

  return {
    id: "local",
    runtimeId,
    runtimeLabel: runtimeId,
    workdir: WORKDIR,
    configLabel: LABEL,
    configLabelKind: "Isolation",
    workdirValidation: "backend",
    workdirRoots: mounts.map((mount) => mount.containerRoot),
    createFsBridge: createMountedBridge,
    prepareProcessCleanup,
    validateWorkdir: (workdir) => realMountedDirectory(mounts, workdir),
    buildExecSpec: async ({ command, workdir = WORKDIR, env, usePty }) => ({
      ...launch(bubblewrap, { script: command, workdir, env, usePty }),
      stdinMode: "pipe-open",
      assertCurrent: assertRuntimeCurrent,
      // A command can exit 1 and print what bubblewrap would, so a second try settles it.
      transportFailure: async ({ exitCode, stderrTail }) =>
        exitCode === 1 && stderrTail.includes("bwrap: ")
          ? (await failureToStart(workdir))?.message
          : undefined,
    }),
    async runShellCommand({ script, args, signal, ...options }) {
      assertRuntimeCurrent();
      const cleanup = prepareProcessCleanup({});
      const transport = launch(bubblewrap, { script, args, workdir: WORKDIR, env: cleanup.env });
      // Listening ahead of `runProcess`, the stop sees the processes before they lose their marks.
      let stopped: Promise<void> | undefined;
      const stop = (): void => void (stopped = cleanup.terminate()).catch(() => {});
      signal?.addEventListener("abort", stop, { once: true });
      try {
        return await runProcess({ ...transport, ...options, signal });
      } finally {
        signal?.removeEventListener("abort", stop);
        await stopped;
      }
    },
  };
}
