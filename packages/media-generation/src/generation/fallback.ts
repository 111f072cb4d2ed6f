import {
  type Hold,
  HoldfastError,
  type HostConfig,
  messageOf,
  type Registry,
} from "@holdfast/registry-core";
import { modelSettings } from "../config.js";
import { safeError } from "../failures.js";
import { runStep } from "../step.js";
import type { MediaAttempt, MediaKind } from "../task-types.js";
import type { MediaProgress } from "../types/common.js";
import type { OutcomeByKind, ParamsByKind } from "../types/kinds.js";
import { Adjustments } from "./adjustments.js";
import { allFailed, attemptOf, withAttempts } from "./attempts.js";
import {
  type Candidate,
  type Choice,
  knownModels,
  type ProviderEntry,
  resolveCandidates,
} from "./candidates.js";
import { makeImages } from "./image.js";
import { makeMusic } from "./music.js";
import { checkParams } from "./params.js";
import type { Make, Turn } from "./turn.js";
import { makeVideos } from "./video.js";

const MAKERS: { [Kind in MediaKind]: Make<Kind> } = {
  image: makeImages,
  music: makeMusic,
  video: makeVideos,
};

/** For when the call, the config and the provider name none, so that no job waits for ever. */
const LAST_RESORT_TIMEOUT_MS: Record<MediaKind, number> = {
  image: 600_000,
  music: 600_000,
  video: 1_800_000,
};

export type OnCandidate = (candidate: Choice, attemptsSoFar: readonly MediaAttempt[]) => void;

export interface Job<Kind extends MediaKind> {
  readonly kind: Kind;
  /** Captured by the caller. They are used even if their generations have since retired. */
  readonly providers: readonly ProviderEntry<Kind>[];
  /** Covers every candidate's generation until the job settles. The caller releases it. */
  readonly hold: Hold;
  readonly params: ParamsByKind[Kind];
  /** By default, what `resolveCandidates` gives. */
  readonly candidates?: readonly Candidate<Kind>[] | undefined;
  /** Called before each candidate's turn. */
  readonly onCandidate?: OnCandidate | undefined;
}

/**
 * Tries each candidate until one delivers. A rejection has no secret in its message, and has the
 * failed candidates in `attempts`. A provider that outlasts the answer keeps a hold of its own.
 */
export async function generateWithFallback<Kind extends MediaKind>(
  registry: Registry,
  job: Job<Kind>,
): Promise<OutcomeByKind[Kind]> {
  const { kind, providers, params } = job;
  checkParams(params);
  const cfg = params.cfg ?? registry.config;
  const candidates = job.candidates ?? resolveCandidates(kind, providers, { ...params, cfg });

  const attempts: MediaAttempt[] = [];
  for (const candidate of candidates) {
    const { provider, model, chosenAs } = candidate;
    job.onCandidate?.({ provider, model, chosenAs }, [...attempts]);
    try {
      const turn = turnOf(registry, job, candidate, cfg);
      const made = await MAKERS[kind](turn);
      const { ignoredOverrides, normalization } = turn.adjustments;
      const origin = { provider, model: made.model ?? model, chosenAs, attempts };
      return { ...made, ...origin, ignoredOverrides, normalization } as OutcomeByKind[Kind];
    } catch (thrown) {
      const error = safeError(thrown, registry.secrets);
      if (params.signal?.aborted) throw withAttempts(error, attempts);
      attempts.push(attemptOf(candidate, error));
      if (candidates.length === 1) throw withAttempts(error, attempts);
    }
  }
  throw withAttempts(allFailed(kind, attempts), attempts);
}

function turnOf<Kind extends MediaKind>(
  registry: Registry,
  { kind, providers, params, hold }: Job<Kind>,
  { provider: id, model, entry }: Candidate<Kind>,
  cfg: HostConfig,
): Turn<Kind> {
  if (!entry) {
    const problem = `No ${kind}-generation provider is registered as "${id}".`;
    throw new HoldfastError("UNKNOWN_PROVIDER", problem, { remedy: knownModels(providers) });
  }
  const { value: provider, generation } = entry;
  const { prompt, agentDir, authStore } = params;
  const reference = `${id}/${model}`;
  const label = `${kind} generation by ${reference}`;
  const jobTimeoutMs =
    params.timeoutMs ??
    modelSettings(cfg, kind).timeoutMs ??
    provider.defaultTimeoutMs ??
    LAST_RESORT_TIMEOUT_MS[kind];

  const call: Turn<Kind>["call"] = (work, timeoutMs = jobTimeoutMs) => {
    // A provider that hangs should keep only its own plugin, but a retired one takes no new hold.
    const own = generation?.state === "active" ? generation.hold(label) : hold.extend(label);
    own.moveToBackground();
    const publicLabel = `${kind} generation attempt`;
    const options = { label, publicLabel, signal: params.signal, timeoutMs };
    return runStep(registry, own, options, async (signal) => {
      let isRunning = true;
      const onProgress = (progress: MediaProgress): void => {
        if (isRunning && !signal.aborted) report(registry, progress, params.onProgress);
      };
      const request = { provider: id, model, prompt, cfg, agentDir, authStore, timeoutMs };
      try {
        return await work({ ...request, signal, onProgress });
      } finally {
        isRunning = false;
      }
    });
  };
  return { provider, params, model, reference, adjustments: new Adjustments(), call };
}

function report(
  { secrets, logger }: Registry,
  { fraction = NaN, message }: MediaProgress,
  listener: ((progress: MediaProgress) => void) | undefined,
): void {
  try {
    listener?.({
      ...(Number.isFinite(fraction) && { fraction: Math.min(1, Math.max(0, fraction)) }),
      ...(typeof message === "string" && { message: secrets.redact(message) }),
    });
  } catch (error) {
    // The listener's fault must not fail the provider's job.
    logger.warn(`A progress listener failed: ${messageOf(error)}`);
  }
}
