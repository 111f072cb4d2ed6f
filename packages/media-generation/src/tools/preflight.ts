import {
  type Caller,
  type Generation,
  generationsOf,
  type Hold,
  HoldfastError,
  isHoldfastError,
  type Registry,
  type Selection,
} from "@holdfast/registry-core";
import { type Candidate, resolveCandidates } from "../generation/index.js";
import type { MediaKind } from "../task-types.js";
import { invalidRequest } from "../tasks/failures.js";
import { hasConfiguredModel, maxCountOf, type Providers, providersOf } from "./provider-set.js";
import { type Inputs, loadInputs, type Reference, type ToolRequest } from "./request.js";
import type { MediaToolOptions } from "./types.js";

export interface ToolSetup extends MediaToolOptions {
  readonly registry: Registry;
  readonly kind: MediaKind;
  readonly workspaceDir: string;
  readonly caller: Caller | undefined;
}

interface Plan extends Selection {
  readonly providers: Providers;
  readonly candidates: readonly Candidate[];
}

/** What a task needs. Whoever is given it must release `hold`. */
export interface Captured extends Plan {
  readonly hold: Hold;
  readonly inputs: Inputs;
}

/**
 * Loads the references under a hold, and captures the providers if none has retired meanwhile.
 * The hold is a background one: a handover goes ahead, and this call then moves to the new plugin.
 */
export async function preflight(
  setup: ToolSetup,
  request: ToolRequest,
  references: readonly Reference[],
  signal: AbortSignal | undefined,
): Promise<Captured> {
  const { registry, kind, caller, workspaceDir, sandboxed = false } = setup;
  const session = { sessionKey: setup.sessionKey, agentId: setup.agentId };
  const rules = { registry, workspaceDir, sandboxed, session, forwardUrls: kind === "video" };
  const options = { label: `${kind} preflight`, signal, caller, background: true };
  let inputs: Inputs | undefined;
  let hold: Hold | undefined;

  for (;;) {
    let isOutdated = false;
    try {
      return await registry.run(
        () => planOf(setup, request),
        options,
        async (plan, call) => {
          checkCount(plan, request, references.length > 0);
          inputs ??= await loadInputs({ ...rules, signal: call.signal }, references);
          call.throwIfAborted();
          const retired = plan.generations.find(({ state }) => state !== "active");
          isOutdated = retired !== undefined;
          if (retired) throw retiredError(retired);
          hold = call.hold.extend(`${kind} task`);
          return { ...plan, hold, inputs };
        },
      );
    } catch (error) {
      // A cancellation may overtake the answer.
      void hold?.release();
      const canMove = isOutdated && !setup.generation;
      if (!canMove || !isHoldfastError(error, "GENERATION_RETIRED")) throw error;
    }
  }
}

function planOf({ registry, kind, generation }: ToolSetup, request: ToolRequest): Plan {
  if (generation && generation.state !== "active") throw retiredError(generation);
  const providers = providersOf(registry, kind, generation);
  const candidates = resolveCandidates(kind, providers, {
    ...request,
    cfg: registry.config,
    autoProviderFallback: !hasConfiguredModel(registry, kind),
  });
  const needed = providers.filter((it) => candidates.some(({ entry }) => entry === it));
  return { providers, candidates, generations: generation ? [generation] : generationsOf(needed) };
}

/** A count that some fallback can make is left to the fallback loop. */
function checkCount({ candidates }: Plan, { count }: ToolRequest, isEdit: boolean): void {
  if (count === undefined) return;
  const limits = candidates.flatMap(({ entry }) => (entry ? maxCountOf(entry.value, isEdit) : []));
  const most = Math.max(...limits);
  if (limits.length === 0 || count <= most) return;
  const names = candidates.map(({ provider, model }) => `${provider}/${model}`).join(", ");
  throw invalidRequest("count", `count is ${count}, but ${names} can make ${most} at a time.`);
}

function retiredError({ plugin }: Generation): HoldfastError {
  const problem = `Plugin "${plugin.id}" was replaced or closed, so no task was started.`;
  return new HoldfastError("GENERATION_RETIRED", problem, {
    pluginId: plugin.id,
    remedy: "Make the tools again from the providers now in force.",
  });
}
