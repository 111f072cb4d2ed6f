import { resolve } from "node:path";
import {
  type Contract,
  defineContract,
  type PluginScope,
  type Registry,
} from "@holdfast/registry-core";
import { CONFIG_SCHEMA } from "./config.js";
import { generate, type GenerateOptions } from "./generation/generate.js";
import { generationRuntime, listProviders } from "./generation/runtime.js";
import { mediaGeneration, type MediaGenerationApi } from "./plugin.js";
import { registerProvider, registerUnderstanding } from "./registration.js";
import type { MediaKind } from "./task-types.js";
import { createMediaTools, type MediaTools } from "./tools/index.js";
import type { MediaTool, MediaToolOptions } from "./tools/types.js";
import type { OutcomeByKind, ParamsByKind, ProviderByKind } from "./types/kinds.js";
import { createUnderstanding, type Understanding } from "./understanding/describe.js";

export interface MediaGenerationOptions {
  /** Where relative paths start. By default, the current directory. */
  workspaceDir?: string | undefined;
}

export interface MediaGenerationService extends Understanding {
  /** Tries each candidate model in turn. `attemptsOf` gives the failed ones of a rejection. */
  generate<Kind extends MediaKind>(
    kind: Kind,
    params: ParamsByKind[Kind],
    options?: GenerateOptions<Kind>,
  ): Promise<OutcomeByKind[Kind]>;
  /** Takes no hold. */
  listProviders<Kind extends MediaKind>(kind: Kind): ProviderByKind[Kind][];
  /** The tools that are on offer now, for a host that registers them itself. */
  createTools(options?: MediaToolOptions): MediaTool[];
  /** Starts ending the tasks of dead hosts and telling their sessions. Call it once at start. */
  recoverTasks(): Promise<void>;
  /** Resolves when no task is running in this host. Closing the registry cancels those that are. */
  tasksEnded(): Promise<void>;
}

export function mediaGenerationContract(
  options: MediaGenerationOptions = {},
): Contract<MediaGenerationApi, MediaGenerationService> {
  const workspaceDir = resolve(options.workspaceDir ?? "");
  return defineContract<MediaGenerationApi, MediaGenerationService>({
    name: mediaGeneration.name,
    configSchema: CONFIG_SCHEMA,
    setup(registry) {
      const tools = createMediaTools(registry, workspaceDir);
      return {
        api: (scope) => apiOf(registry, scope, workspaceDir, tools),
        operations: tools.operations,
        events: tools.events,
        stop: tools.stop,
        service: {
          ...createUnderstanding(registry, workspaceDir),
          generate: (kind, params, sources) => generate(registry, kind, params, sources),
          listProviders: (kind) => listProviders(registry, kind),
          createTools: (context) => tools.create(context),
          recoverTasks: tools.recover,
          tasksEnded: tools.ended,
        },
      };
    },
  });
}

function apiOf(
  registry: Registry,
  scope: PluginScope,
  workspaceDir: string,
  tools: MediaTools,
): MediaGenerationApi {
  const registrar = <Kind extends MediaKind>(
    name: string,
    kind: Kind,
  ): ((provider: ProviderByKind[Kind]) => void) =>
    scope.registrar(name, (provider: ProviderByKind[Kind]) =>
      registerProvider(scope, kind, provider),
    );
  const understanding = createUnderstanding(registry, workspaceDir, scope.generation);
  return {
    registerImageGenerationProvider: registrar("registerImageGenerationProvider", "image"),
    registerMusicGenerationProvider: registrar("registerMusicGenerationProvider", "music"),
    registerVideoGenerationProvider: registrar("registerVideoGenerationProvider", "video"),
    registerMediaUnderstandingProvider: scope.registrar(
      "registerMediaUnderstandingProvider",
      (provider) => registerUnderstanding(scope, provider),
    ),
    runtime: {
      imageGeneration: generationRuntime(registry, scope, "image"),
      musicGeneration: generationRuntime(registry, scope, "music"),
      videoGeneration: generationRuntime(registry, scope, "video"),
      mediaTools: { create: scope.method((context) => tools.create(context, scope.generation)) },
      mediaUnderstanding: {
        describeImageFileWithModel: scope.method(understanding.describeImageFileWithModel),
        describeImageWithModel: scope.method(understanding.describeImageWithModel),
        describeImagesWithModel: scope.method(understanding.describeImagesWithModel),
      },
    },
  };
}
