import { agentHooks } from "@holdfast/agent-hooks/plugin";
import { boardWidgets } from "@holdfast/board-widgets/plugin";
import { controlUiDescriptors } from "@holdfast/control-ui-descriptors/plugin";
import { filePipeline } from "@holdfast/file-pipeline/plugin";
import { gateway } from "@holdfast/gateway/plugin";
import { instanceServices } from "@holdfast/instance-services/plugin";
import { mediaGeneration } from "@holdfast/media-generation/plugin";
import { pluginState } from "@holdfast/plugin-state/plugin";
import type { PluginApi } from "@holdfast/registry-core";
import { sessionWorkflow } from "@holdfast/session-workflow/plugin";
import { tts } from "@holdfast/tts/plugin";

export const uses = [
  agentHooks,
  boardWidgets,
  controlUiDescriptors,
  filePipeline,
  gateway,
  instanceServices,
  mediaGeneration,
  pluginState,
  sessionWorkflow,
  tts,
] as const;

export type Api = PluginApi<typeof uses>;
