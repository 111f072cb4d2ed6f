import { posix } from "node:path";
import { definePlugin } from "@holdfast/registry-core";
import * as kit from "@holdfast/sandbox/backend-kit";
import { type ReservedSandboxBackend, sandbox } from "@holdfast/sandbox/plugin";

// With `prefix: ["kubectl", "exec", "-i", "my-pod", "--"]`, the backend "prefix" works in that pod.
export default definePlugin({
  id: "prefix-sandbox",
  uses: [sandbox],
  register(api) {
    const prefix = api.pluginConfig.prefix as string[] | undefined;
    if (!prefix) return;

    const openSession = (assertCurrent?: () => void) =>
      kit.createRemoteShellSandboxSession({
        assertCurrent,
        buildCommand: ({ remoteCommand }) => ({
          argv: [...prefix, "/bin/sh", "-c", remoteCommand],
          env: { PATH: process.env.PATH, HOME: process.env.HOME },
        }),
      });

    const backend: ReservedSandboxBackend = {
      reserveRuntimeId: ({ scopeKey }) => `prefix:${scopeKey}`,
      async factory(params) {
        const handle = await kit.createRemoteShellSandboxBackend(params, {
          runtimeId: params.runtimeId,
          createSession: async () => openSession(params.assertRuntimeCurrent),
        });
        // The label is stored, and tells the manager which directory is this runtime's.
        return { ...handle, runtimeLabel: posix.dirname(handle.workdir) };
      },
      manager: {
        async describeRuntime() {
          const probe = await openSession().runCommand({ remoteCommand: ":", allowFailure: true });
          return { running: probe.code === 0, configLabelMatch: true };
        },
        async removeRuntime({ entry: { runtimeLabel: root, reservation } }) {
          if (!root?.startsWith("/")) return;
          const remoteCommand = kit.removeRootCommand(root, reservation);
          await openSession().runCommand({ remoteCommand });
        },
      },
    };
    api.registerSandboxBackend("prefix", backend);
  },
});
