import * as agentHooks from "@holdfast/agent-hooks/plugin";
import * as boardWidgets from "@holdfast/board-widgets/plugin";
import * as cliCommands from "@holdfast/cli-commands/plugin";
import * as controlUiDescriptors from "@holdfast/control-ui-descriptors/plugin";
import * as filePipeline from "@holdfast/file-pipeline/plugin";
import * as flatApi from "@holdfast/flat-api/plugin";
import * as gateway from "@holdfast/gateway/plugin";
import * as instanceServices from "@holdfast/instance-services/plugin";
import { interopModules } from "@holdfast/interop";
import * as linkReader from "@holdfast/link-reader/plugin";
import type { HostModules } from "@holdfast/loader";
import * as mediaGeneration from "@holdfast/media-generation/plugin";
import * as modelRegistry from "@holdfast/model-registry/plugin";
import * as pluginState from "@holdfast/plugin-state/plugin";
import * as registryCore from "@holdfast/registry-core";
import * as sandbox from "@holdfast/sandbox/plugin";
import * as sessionWorkflow from "@holdfast/session-workflow/plugin";
import * as tts from "@holdfast/tts/plugin";

/**
 * What a plugin may import without installing it. It gets the host's own copy. The light entries
 * are imported at once: each `import()` would split the bundled command into more files to read.
 */
export const hostModules: HostModules = {
  "@holdfast/registry-core": async () => registryCore,
  "@holdfast/agent-hooks/plugin": async () => agentHooks,
  "@holdfast/board-widgets/plugin": async () => boardWidgets,
  "@holdfast/cli-commands/plugin": async () => cliCommands,
  "@holdfast/control-ui-descriptors/plugin": async () => controlUiDescriptors,
  "@holdfast/file-pipeline/plugin": async () => filePipeline,
  "@holdfast/flat-api/plugin": async () => flatApi,
  "@holdfast/gateway/plugin": async () => gateway,
  "@holdfast/instance-services/plugin": async () => instanceServices,
  "@holdfast/link-reader/plugin": async () => linkReader,
  "@holdfast/media-generation/plugin": async () => mediaGeneration,
  "@holdfast/model-registry/plugin": async () => modelRegistry,
  "@holdfast/plugin-state/plugin": async () => pluginState,
  "@holdfast/sandbox/backend-kit": () => import("@holdfast/sandbox/backend-kit"),
  "@holdfast/sandbox/plugin": async () => sandbox,
  "@holdfast/session-workflow/plugin": async () => sessionWorkflow,
  "@holdfast/tts/plugin": async () => tts,
  "@holdfast/tts/wav": () => import("@holdfast/tts/wav"),
  ...interopModules,
};
