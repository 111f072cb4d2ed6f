import { isDeepStrictEqual } from "node:util";
import { type Call, copyJson, HoldfastError, jsonProblem } from "@holdfast/registry-core";
import { mapError, type Speaker } from "../calls/reporting.js";
import type { Environment } from "../environment.js";
import { CONFIG_LIMITS, SECRETS_LIMITS, SETUP_TIMEOUT_MS } from "../limits.js";
import { flaggedPointers, readAt, withFields } from "../schemas/pointers.js";
import { listProblems, schemaProblems } from "../schemas/validate.js";
import type { RegisteredType } from "../type-registration.js";
import type { ConfigProblem } from "../types/descriptor.js";
import type { Config } from "../types/services.js";

const MOST_PROBLEMS = 50;

/** Work on one instance's config, under a hold on its type. */
export interface ConfigWork {
  readonly env: Environment;
  readonly type: RegisteredType;
  readonly speaker: Speaker;
  readonly call: Call;
}

export interface Earlier {
  config: Config;
  /** Whether an immutable field that had no value may get one. */
  mayFill: boolean;
}

/** Checks a whole config, secrets included, and gives it as it is to be kept. */
export async function checkConfig(
  work: ConfigWork,
  given: Config,
  earlier?: Earlier,
): Promise<Config> {
  const { env, type, speaker } = work;
  checkSize(given, CONFIG_LIMITS);
  const secrets = withFields({}, given, type.secretPointers);
  checkSize(secrets, SECRETS_LIMITS);
  refuse(await schemaProblems(type.info.configSchema, given));
  speaker.masker.learn(secrets);

  let config = copyJson(given);
  for (const hooks of env.hooks) {
    config = (await hooks.prepareConfig?.(config, type.info, speaker.instanceId)) ?? config;
  }
  if (earlier) checkImmutable(type, config, earlier);
  refuse(await pluginProblems(work, config));
  return config;
}

export function checkSize(value: Config, limits = CONFIG_LIMITS): void {
  const message = jsonProblem(value, limits);
  if (message) refuse([{ path: "", message }]);
}

/** Throws `CONFIG_INVALID` if there is any problem. */
export function refuse(all: ConfigProblem[]): void {
  if (all.length === 0) return;
  const problems = all.slice(0, MOST_PROBLEMS);
  const message = `The config is invalid: ${listProblems(problems)}.`;
  throw new HoldfastError("CONFIG_INVALID", message, { details: { problems } });
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}

/** Runs a plugin's set-up code within the deadline, and masks what it throws. */
export async function askPlugin<T>(
  { type, speaker, call }: ConfigWork,
  ask: () => T | PromiseLike<T>,
): Promise<T> {
  try {
    return await call.within(ask(), SETUP_TIMEOUT_MS, type.scope.generation);
  } catch (error) {
    throw mapError(speaker, error);
  }
}

function checkImmutable(type: RegisteredType, config: Config, earlier: Earlier): void {
  const problems = flaggedPointers(type.info.configSchema, "x-immutable")
    .filter((path) => {
      const before = readAt(earlier.config, path);
      if (before === undefined && earlier.mayFill) return false;
      return !isDeepStrictEqual(before, readAt(config, path));
    })
    .map((path) => ({ path, message: "cannot be changed" }));
  if (problems.length === 0) return;
  throw new HoldfastError("NEW_INSTANCE_REQUIRED", `The field ${listProblems(problems)}.`, {
    details: { problems },
    remedy: "Create a new instance with the new value.",
  });
}

async function pluginProblems(work: ConfigWork, config: Config): Promise<ConfigProblem[]> {
  const { descriptor } = work.type;
  const found = await askPlugin(work, () =>
    descriptor.validateConfig?.(deepFreeze(copyJson(config))),
  );
  return [found ?? []].flat().map(({ path }) => ({
    path: typeof path === "string" ? work.speaker.masker.text(path) : "",
    message: "was refused by the plugin",
  }));
}
