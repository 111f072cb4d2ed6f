import type { Call, Caller, Entry, Registry } from "@holdfast/registry-core";
import { checkCount, checkPrompt, checkTimeout } from "../checks.js";
import { badResult, invalidParam } from "../failures.js";
import type { UnderstandingRuntime } from "../plugin.js";
import { keyOf, understandingSlot } from "../slots.js";
import type {
  DescribeImagesParams,
  DescribeParams,
  ImageDescriptionResult,
  ImagesDescriptionRequest,
  MediaUnderstandingProvider,
} from "../types/understanding.js";
import { describeByModel, type Origin } from "./by-model.js";
import { readImageFile } from "./image-file.js";
import { type DescribeByModel, MODEL_ACCESS } from "./model-access.js";
import { inPhase, LABEL, labelOf } from "./phases.js";
import { holdRuntime, toBackgroundOnAbort } from "./runtime-hold.js";

const DEFAULT_TIMEOUT_MS = 30_000;

export interface Understanding extends UnderstandingRuntime {
  /** Goes to the chat model even if a provider of that id is registered. */
  readonly describeByModel: DescribeByModel;
}

export function createUnderstanding(
  registry: Registry,
  workspaceDir: string,
  caller?: Caller,
): Understanding {
  function requestOf(params: DescribeImagesParams): ImagesDescriptionRequest {
    checkSettings(params);
    const { images } = params;
    if (!Array.isArray(images) || images.length === 0 || images.some((it) => !it?.buffer?.length)) {
      throw invalidParam("images", "must have at least one image, and bytes in each");
    }
    return {
      ...params,
      cfg: params.cfg ?? registry.config,
      agentDir: params.agentDir ?? workspaceDir,
      timeoutMs: params.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    };
  }

  async function byModel(
    params: DescribeImagesParams,
    origin: Origin,
  ): Promise<ImageDescriptionResult> {
    const request = requestOf(params);
    return readDescription(request, await describeByModel(registry, request, origin));
  }

  async function byProvider(
    provider: MediaUnderstandingProvider | undefined,
    request: ImagesDescriptionRequest,
    { hold, signal }: Call,
  ): Promise<ImageDescriptionResult> {
    toBackgroundOnAbort(hold, signal);
    const runtimeHold =
      request.preparedModelRuntime && (await holdRuntime(registry, request, hold));
    if (runtimeHold) toBackgroundOnAbort(runtimeHold, signal);
    const access: DescribeByModel = (inner) => byModel(inner, { caller: hold, runtimeHold });
    const handed = { ...request, signal, [MODEL_ACCESS]: access };
    try {
      // A reload that this call waited for may have taken the provider away.
      return await (provider ? ask(provider, handed) : access(handed));
    } finally {
      void runtimeHold?.release();
    }
  }

  async function describe(params: DescribeImagesParams): Promise<ImageDescriptionResult> {
    const request = requestOf(params);
    const { signal, timeoutMs } = request;
    const find = (): Entry<MediaUnderstandingProvider> | undefined => {
      const entry = registry.lookup(understandingSlot, keyOf(request.provider));
      return entry?.value.describeImage || entry?.value.describeImages ? entry : undefined;
    };
    if (!find()) return byModel(request, { caller });

    const answer = registry.run(
      () => find() ?? { generations: [], value: undefined },
      { label: labelOf(request), publicLabel: LABEL, signal, timeoutMs, caller },
      ({ value: provider }, call) => byProvider(provider, request, call),
    );
    return inPhase("request", request, registry.secrets, answer);
  }

  return {
    describeByModel: (params) => byModel(params, { caller }),
    describeImagesWithModel: describe,
    describeImageWithModel: async ({ buffer, fileName, mime, ...settings }) =>
      describe({ ...settings, images: [{ buffer, fileName, mime }] }),
    async describeImageFileWithModel(params) {
      checkSettings(params);
      const { filePath: _filePath, mediaUrl: _mediaUrl, mime: _mime, ...settings } = params;
      const image = await readImageFile(params, params.workspaceDir ?? workspaceDir);
      return describe({ ...settings, images: [image] });
    },
  };
}

/** Either of a provider's two functions stands in for the other. */
async function ask(
  provider: MediaUnderstandingProvider,
  request: ImagesDescriptionRequest,
): Promise<ImageDescriptionResult> {
  const { images, ...settings } = request;
  if (provider.describeImages && (images.length > 1 || !provider.describeImage)) {
    return readDescription(request, await provider.describeImages(request));
  }
  const each: ImageDescriptionResult[] = [];
  for (const image of images) {
    request.signal?.throwIfAborted();
    each.push(readDescription(request, await provider.describeImage?.({ ...settings, ...image })));
  }
  const texts = each.map(({ text }, index) =>
    each.length > 1 ? `Image ${index + 1}: ${text}` : text,
  );
  return { text: texts.join("\n\n"), model: each[0]?.model };
}

function readDescription(
  { provider, model }: ImagesDescriptionRequest,
  result: ImageDescriptionResult | undefined,
): ImageDescriptionResult {
  const text = typeof result?.text === "string" ? result.text.trim() : "";
  if (text === "") throw badResult(`${provider}/${model} returned no description.`);
  return { text, model: result?.model ?? model };
}

function checkSettings(params: DescribeParams): void {
  for (const field of ["provider", "model"] as const) {
    const name: unknown = params[field];
    if (typeof name !== "string" || name.trim() === "") throw invalidParam(field, "is missing");
  }
  if (params.prompt !== undefined) checkPrompt(params.prompt);
  checkTimeout(params.timeoutMs);
  checkCount("maxTokens", params.maxTokens);
}
