import type { VisionModel, VisionRequest } from "@holdfast/media-generation";
import { HoldfastError, type Registry } from "@holdfast/registry-core";
import { generateText, type UserContent } from "ai";
import type { RunnerConfig } from "./config-schema.js";
import { explain } from "./errors.js";
import { concealProviderKeys } from "./keys.js";
import { modelOf } from "./model.js";
import { findProvider } from "./settings.js";

/** A model under `models.providers`, for describing images. It need not be listed there. */
export function openVision(
  registry: Registry,
  request: { provider: string; model: string },
  send?: typeof fetch,
): VisionModel {
  concealProviderKeys(registry.config, registry.secrets);
  const { providers = {} } = (registry.config as RunnerConfig).models ?? {};
  const provider = findProvider(providers, request.provider.trim(), "The request");
  const modelId = request.model.trim();
  const listed = providers[provider.id]?.models?.find(({ id }) => id.trim() === modelId);
  if (listed?.input && !listed.input.includes("image")) {
    throw new HoldfastError("MODEL_REFUSED", `${provider.id}/${modelId} does not take images.`, {
      remedy: `Choose another model, or add "image" to its input in ${provider.field}.models.`,
    });
  }

  return {
    maxTokens: listed?.maxTokens,
    async describe(asked) {
      try {
        const { text } = await generateText({
          model: modelOf({ provider, modelId }, send),
          messages: [{ role: "user", content: contentOf(asked) }],
          maxOutputTokens: asked.maxTokens,
          abortSignal: asked.signal,
        });
        return { text, model: modelId };
      } catch (error) {
        // The remedies there speak of a session's turn.
        const { code, problem } = explain(error, { provider }, registry.secrets);
        const remedy = `Check that "${modelId}" takes images, and the baseUrl and apiKey of ${provider.field}.`;
        throw new HoldfastError(code, problem, { remedy });
      }
    },
  };
}

function contentOf({ prompt, images }: VisionRequest): UserContent {
  return [
    { type: "text", text: prompt },
    ...images.map(({ buffer, mime }) => ({
      type: "image" as const,
      image: buffer,
      mediaType: mime,
    })),
  ];
}
