import { createHash } from "node:crypto";
import { HoldfastError } from "@holdfast/registry-core";
import { SandboxRuntimeRetiredError } from "../../errors.js";
import { createRemoteShellSandboxBackend } from "../../remote-shell/backend.js";
import { isCommandFailure, nameRemoteFailure } from "../../remote-shell/failures.js";
import { runtimeNameOf, runtimeRootOf } from "../../remote-shell/paths.js";
import { removeRoot } from "../../remote-shell/scripts.js";
import { shellQuote } from "../../shell/quote.js";
import type {
  CreateReservedSandboxBackendParamsV1,
  CreateSandboxBackendParams,
  ReservedSandboxBackend,
  SandboxManagerParams,
  SandboxRegistryEntry,
} from "../../types/backend.js";
import type { SandboxSshConfig } from "../../types/config.js";
import type { BuiltInContext } from "../../types/service.js";
import { SshConnections } from "./connections.js";
import { explainSshFailure } from "./failures.js";
import { formatTarget, parseTarget } from "./target.js";

/** Where a runtime's files are. Its row keeps this, since the config may come to say otherwise. */
interface Place {
  target: string;
  root: string;
}

export function sshBackend(context: BuiltInContext): ReservedSandboxBackend {
  const connections = new SshConnections(context.env);
  context.onClose(() => connections.close());

  /** Runs at the recorded place, with today's keys. */
  async function runAt(
    { target }: Place,
    { config, agentId }: SandboxManagerParams,
    step: string,
    remoteCommand: string,
  ): Promise<string> {
    const { ssh } = context.configOf(config, agentId);
    const session = await connections.openSession({ ...ssh, target });
    try {
      return (await session.runCommand({ remoteCommand })).stdout.toString();
    } catch (error) {
      if (!isCommandFailure(error)) throw error;
      throw explainSshFailure(target, error) ?? nameRemoteFailure(step, error);
    } finally {
      await session.dispose();
    }
  }

  return {
    reserveRuntimeId: runtimeIdOf,
    resolveWorkdir: ({ cfg, scopeKey }) =>
      `${runtimeRootOf(cfg.ssh.workspaceRoot, scopeKey)}/workspace`,

    async factory(params) {
      const place = placeOf(params.cfg.ssh, params.scopeKey);
      if (params.runtimeId !== runtimeIdOf(params)) throw placeChanged(params, place);
      const ssh = { ...params.cfg.ssh, target: place.target };
      const createSession = (): ReturnType<SshConnections["openSession"]> =>
        connections.openSession(ssh, params.assertRuntimeCurrent);
      const handle = await createRemoteShellSandboxBackend(params, {
        backendId: "ssh",
        runtimeId: params.runtimeId,
        configLabel: place.target,
        configLabelKind: "Target",
        createSession,
        explainFailure: (result) => explainSshFailure(place.target, result),
      });
      // A runtime that was never reached stays pending, and so can be removed without its host.
      await (await createSession()).dispose();
      return { ...handle, runtimeLabel: labelOf(place) };
    },

    manager: {
      async describeRuntime(params) {
        const place = recordedPlace(params.entry);
        if (!place) return { running: false, configLabelMatch: true };
        const probe = `if [ -d ${shellQuote(place.root)} ]; then echo present; fi`;
        const answer = await runAt(place, params, "Looking for the workspace", probe);
        const { ssh } = context.configOf(params.config, params.agentId);
        return {
          running: answer.endsWith("present\n"),
          actualConfigLabel: place.target,
          configLabelMatch:
            !!ssh.target && labelOf(placeOf(ssh, params.entry.sessionKey)) === labelOf(place),
        };
      },
      async removeRuntime(params) {
        const place = recordedPlace(params.entry);
        if (!place) return;
        const removal = removeRoot(place.root, params.entry.reservation);
        await runAt(place, params, "Removing the workspace", removal);
      },
    },
  };
}

function placeOf(ssh: SandboxSshConfig, scopeKey: string): Place {
  const target = formatTarget(parseTarget(ssh.target));
  return { target, root: runtimeRootOf(ssh.workspaceRoot, scopeKey) };
}

function labelOf({ target, root }: Place): string {
  return `${target}:${root}`;
}

/** A row that was never ready has none. */
function recordedPlace(entry: SandboxRegistryEntry): Place | undefined {
  const { image: target, runtimeLabel, sessionKey } = entry;
  if (!runtimeLabel?.startsWith(`${target}:/`)) return undefined;
  const root = runtimeLabel.slice(target.length + 1);
  return root.endsWith(`/${runtimeNameOf(sessionKey)}`) ? { target, root } : undefined;
}

function runtimeIdOf({ cfg, scopeKey }: CreateSandboxBackendParams): string {
  const hash = createHash("sha256").update(labelOf(placeOf(cfg.ssh, scopeKey)));
  return `${runtimeNameOf(scopeKey)}-${hash.digest("hex").slice(0, 8)}`;
}

function placeChanged(params: CreateReservedSandboxBackendParamsV1, now: Place): Error {
  const neverReady = params.registeredRuntimeIds?.includes(params.runtimeId) === false;
  if (neverReady) return new SandboxRuntimeRetiredError(params.runtimeId);
  return new HoldfastError(
    "SANDBOX_SSH_TARGET_CHANGED",
    `The sandbox of "${params.scopeKey}" is not at ${labelOf(now)}, where the config now puts it.`,
    {
      field: "ssh.target",
      remedy:
        'Put the old settings back, or delete its files with "holdfast sandbox recreate" ' +
        "(add --force if its machine is gone).",
    },
  );
}
