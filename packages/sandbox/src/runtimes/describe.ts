import { messageOf } from "@holdfast/registry-core";
import type { Environment } from "../environment.js";
import type { SandboxCallOptions, SandboxRuntimeRow } from "../types/service.js";
import { isElsewhere, runtimeElsewhere } from "./elsewhere.js";
import { entryOf, refOf, type Row } from "./rows.js";

/** For all the rows of a listing together, so that many unreachable hosts cost no more than one. */
export const DESCRIBE_MS = 10_000;

export async function describeRow(
  env: Environment,
  row: Row,
  call: SandboxCallOptions & { timeoutMs: number },
): Promise<SandboxRuntimeRow> {
  const live = await liveState(env, row, call).catch((error: unknown) => ({
    problem: env.registry.secrets.redact(messageOf(error)),
  }));
  return {
    ...refOf(row),
    runtimeLabel: row.runtimeLabel ?? row.runtimeId,
    agentId: row.agentId,
    state: row.state,
    removalError: row.removalError,
    configLabel: row.configLabel ?? "",
    configLabelKind: row.configLabelKind,
    workspaceDir: row.workspaceDir,
    createdAtMs: row.createdAtMs,
    lastUsedAtMs: row.lastUsedAtMs,
    ...live,
  };
}

async function liveState(
  env: Environment,
  row: Row,
  { signal, caller, timeoutMs }: SandboxCallOptions & { timeoutMs: number },
): Promise<Partial<SandboxRuntimeRow>> {
  if (row.unnamed) return {};
  if (await isElsewhere(env, row)) return { problem: runtimeElsewhere(row).problem };
  if (timeoutMs <= 0) return { problem: "Other runtimes took too long, so it was not asked." };
  const { registry } = env;
  const label = `Describing the sandbox ${row.runtimeId}`;
  return registry.run(
    () => env.backends.select(row.backendId),
    { label, publicLabel: "describe a sandbox", signal, caller, timeoutMs },
    async (choice) => {
      const { manager } = await choice.load();
      if (!manager) return { problem: "The backend has no manager to ask." };
      const params = { entry: entryOf(row), config: registry.config, agentId: row.agentId };
      const { running, actualConfigLabel, configLabelMatch } =
        await manager.describeRuntime(params);
      return { running, actualConfigLabel, configLabelMatch };
    },
  );
}
