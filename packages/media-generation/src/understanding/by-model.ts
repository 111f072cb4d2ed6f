import { type Caller, type Hold, HoldfastError, type Registry } from "@holdfast/registry-core";
import { nothing, runStep } from "../step.js";
import type { ImageDescriptionResult, ImagesDescriptionRequest } from "../types/understanding.js";
import { inPhase, LABEL, labelOf } from "./phases.js";
import { type VisionModel, visionModelsPort } from "./ports.js";
import { holdRuntime, toBackgroundOnAbort } from "./runtime-hold.js";

const DEFAULT_MAX_TOKENS = 4096;
const DEFAULT_PROMPT = "Describe the image.";

export interface Origin {
  readonly caller?: Caller | undefined;
  /** A hold that the calling provider already has on the request's runtime. */
  readonly runtimeHold?: Hold | undefined;
}

interface Ready {
  readonly model: VisionModel;
  /** On the generations of the model's runtime. */
  readonly hold: Hold;
}

/** Asks a chat model. Setup and the request each have `timeoutMs`. */
export async function describeByModel(
  registry: Registry,
  request: ImagesDescriptionRequest,
  origin: Origin,
): Promise<ImageDescriptionResult> {
  const { images, prompt = DEFAULT_PROMPT, signal, timeoutMs } = request;
  const options = { label: labelOf(request), publicLabel: LABEL, signal, timeoutMs };

  let preparing: Promise<Ready> | undefined;
  const setup = registry.run(
    nothing,
    { ...options, caller: origin.caller },
    (_nothing, call) => (preparing = prepare(registry, request, call.signal, origin)),
  );
  // A setup that ends after its deadline has nobody else to let its runtime go.
  setup.catch(async () => (await preparing)?.hold.release()).catch(() => {});
  const { model, hold } = await inPhase("setup", request, registry.secrets, setup);

  const maxTokens = Math.min(request.maxTokens ?? DEFAULT_MAX_TOKENS, model.maxTokens ?? Infinity);
  const track = (cleanup: PromiseLike<unknown>): void => hold.track(cleanup);
  const answer = runStep(registry, hold, options, (stepSignal) =>
    model.describe({ images, prompt, maxTokens, signal: stepSignal, track }),
  );
  return inPhase("request", request, registry.secrets, answer);
}

async function prepare(
  registry: Registry,
  request: ImagesDescriptionRequest,
  signal: AbortSignal,
  { caller, runtimeHold }: Origin,
): Promise<Ready> {
  const { provider, model } = request;
  const models = registry.findPort(visionModelsPort);
  if (!models) {
    throw new HoldfastError("UNKNOWN_PROVIDER", `Nothing describes images as "${provider}".`, {
      remedy: 'Register a media understanding provider, or provide the "vision-models" port.',
    });
  }

  const hold =
    runtimeHold?.extend(labelOf(request)) ?? (await holdRuntime(registry, request, caller));
  toBackgroundOnAbort(hold, signal);
  try {
    signal.throwIfAborted();
    return { hold, model: await models.open({ provider, model, signal }) };
  } catch (error) {
    void hold.release();
    throw error;
  }
}
