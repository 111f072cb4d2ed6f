import { settlesWithin } from "../async.js";
import { hostClosing } from "../calls/admission.js";
import type { Environment } from "../environment.js";
import { HoldfastError } from "../errors.js";
import type { PluginGeneration } from "../lifetime/generation.js";

const HOLDS_NAMED = 10;

/** Parks new calls to `generation`, waits for its running ones, and makes the change. */
async function whileDrained(
  env: Environment,
  generation: PluginGeneration,
  change: () => Promise<void>,
): Promise<void> {
  const { admission, clock, limits } = env;
  const due = clock.elapsed() + limits.drainMs;
  const onDrainEnd = admission.observer?.drain(generation);
  admission.pause(generation, "draining");
  try {
    while (generation.calls > 0) {
      const drained = await settlesWithin(generation.drained(), due - clock.elapsed(), clock);
      if (drained) continue;
      onDrainEnd?.(false);
      throw drainTimedOut(env, [generation]);
    }
    onDrainEnd?.(true);
    admission.pause(generation, "switching");
    await change();
  } finally {
    admission.resume();
  }
}

/** Moves a plugin's services from one generation to the next, or back again if that fails. */
export async function handOver(
  env: Environment,
  previous: PluginGeneration,
  next: PluginGeneration,
  publish: () => void,
): Promise<void> {
  await whileDrained(env, previous, async () => {
    if (next.retired) throw hostClosing();
    await previous.services.stop();
    try {
      await startSuccessor(previous, next);
      publish();
    } catch (error) {
      await next.services.stop();
      await previous.services.start();
      throw error;
    }
  });
}

/** Stops and starts the services that a config change concerns, with calls parked meanwhile. */
export async function restartOutdated(
  env: Environment,
  generation: PluginGeneration,
): Promise<void> {
  const { services } = generation;
  if (services.outdated().length === 0) return;
  await whileDrained(env, generation, async () => {
    if (generation.retired) return;
    const outdated = services.outdated();
    await services.stop(outdated);
    await services.start(outdated);
  });
}

/**
 * Starts the services of `next`. A failure fails a reload, since the plugin worked before;
 * on a first load, or for a service that was already failing, it only degrades the plugin.
 */
export async function startSuccessor(
  previous: PluginGeneration | undefined,
  next: PluginGeneration,
): Promise<void> {
  for (const [label, failure] of await next.services.start()) {
    if (!previous || previous.services.failing.has(label)) continue;
    throw new HoldfastError("SERVICE_FAILED", failure, { field: label });
  }
}

/** A disabled plugin keeps its ports until its last call ends, so its successor waits for that. */
export async function waitForPredecessors(
  env: Environment,
  retired: readonly PluginGeneration[],
): Promise<void> {
  const stopping = retired.flatMap(({ services }) => services.stopped ?? []);
  if (stopping.length === 0) return;
  if (await settlesWithin(Promise.all(stopping), env.limits.drainMs, env.clock)) return;
  throw drainTimedOut(env, retired);
}

function drainTimedOut(env: Environment, generations: readonly PluginGeneration[]): HoldfastError {
  const ids = generations.map(({ id }) => id);
  const holds = env.ledger.list().filter((hold) => ids.includes(hold.generation));
  const calls = holds.filter((hold) => !hold.background);
  const inTheWay = calls.length > 0 ? calls : holds;
  const named = inTheWay.slice(0, HOLDS_NAMED).map(({ label, ageMs }) => `${label} (${ageMs} ms)`);
  if (inTheWay.length > HOLDS_NAMED) named.push(`${inTheWay.length - HOLDS_NAMED} more`);

  return new HoldfastError(
    "HANDOVER_TIMEOUT",
    `The handover was called off after ${env.limits.drainMs} ms, held up by ${named.join(", ")}.`,
    { retryable: true, remedy: "Try again when that work has finished." },
  );
}
