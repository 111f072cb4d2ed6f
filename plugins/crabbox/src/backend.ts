import {
  createRemoteShellSandboxBackend,
  createRemoteShellSandboxSession,
} from "@holdfast/sandbox/backend-kit";
import {
  type ReservedSandboxBackend,
  type SandboxRegistryEntry,
  SandboxRuntimeRetiredError,
} from "@holdfast/sandbox/plugin";
import { failure, Lease, newLeaseId } from "./lease.js";
import { labelOf, type Settings } from "./settings.js";

export function crabboxBackend(settings: Settings): ReservedSandboxBackend {
  const configLabel = labelOf(settings);

  function leaseOf({ containerName, workspaceDir }: SandboxRegistryEntry): Lease {
    if (!workspaceDir) throw failure(`No workspace is on record as the owner of ${containerName}.`);
    return new Lease(settings, containerName, workspaceDir);
  }

  return {
    // Crabbox keeps a lease's claim on the machine that took it.
    onOneMachine: true,
    reserveRuntimeId: newLeaseId,

    async factory(params) {
      const { runtimeId, workspaceDir, assertRuntimeCurrent: assertCurrent } = params;
      const lease = new Lease(settings, runtimeId, workspaceDir);
      // This starts nothing, and refuses bad settings before a machine is paid for.
      const handle = await createRemoteShellSandboxBackend(params, {
        runtimeId,
        backendId: "crabbox",
        configLabel,
        configLabelKind: "Lease",
        createSession: async () =>
          createRemoteShellSandboxSession({
            buildCommand: ({ remoteCommand, tty }) => lease.transport(remoteCommand, tty),
            assertCurrent,
          }),
      });
      await lease.checkSupport();
      assertCurrent();
      await allocate(lease);
      return handle;
    },

    manager: {
      async describeRuntime({ entry }) {
        const { ready } = await leaseOf(entry).status();
        const configLabelMatch = entry.image === configLabel;
        return { running: ready, actualConfigLabel: entry.image, configLabelMatch };
      },
      removeRuntime: async ({ entry }) => release(leaseOf(entry), entry),
    },
  };
}

async function allocate(lease: Lease): Promise<void> {
  try {
    await lease.warmUp();
    const { ready, state } = await lease.status();
    if (!ready) throw failure(`The lease ${lease.id} is not ready: its state is ${state}.`);
  } catch (error) {
    throw (await lease.isReleased()) ? new SandboxRuntimeRetiredError(lease.id) : error;
  }
}

async function release(lease: Lease, { runtimeState }: SandboxRegistryEntry): Promise<void> {
  try {
    await lease.stop();
  } catch (error) {
    if (await lease.isReleased()) return;
    if (runtimeState !== "removing-pending") throw error;
    // A machine may exist that Crabbox has no claim on yet. Replaying the id gives it one.
    await lease.checkSupport();
    await lease.warmUp();
    await lease.stop();
  }
}
