import { interopModules } from "@holdfast/interop";
import type { HostModules } from "@holdfast/loader";

/** What a plugin may import without installing it. It gets the host's own copy. */
export const hostModules: HostModules = {
  "@holdfast/registry-core": () => import("@holdfast/registry-core"),
  "@holdfast/agent-hooks/plugin": () => import("@holdfast/agent-hooks/plugin"),
  "@holdfast/board-widgets/plugin": () => import("@holdfast/board-widgets/plugin"),
  "@holdfast/cli-commands/plugin": () => import("@holdfast/cli-commands/plugin"),
  "@holdfast/control-ui-descriptors/plugin": () =>
    import("@holdfast/control-ui-descriptors/plugin"),
  "@holdfast/file-pipeline/plugin": () => import("@holdfast/file-pipeline/plugin"),
  "@holdfast/flat-api/plugin": () => import("@holdfast/flat-api/plugin"),
  "@holdfast/gateway/plugin": () => import("@holdfast/gateway/plugin"),
  "@holdfast/instance-services/plugin": () => import("@holdfast/instance-services/plugin"),
  "@holdfast/link-reader/plugin": () => import("@holdfast/link-reader/plugin"),
  "@holdfast/media-generation/plugin": () => import("@holdfast/media-generation/plugin"),
  "@holdfast/model-registry/plugin": () => import("@holdfast/model-registry/plugin"),
  "@holdfast/plugin-state/plugin": () => import("@holdfast/plugin-state/plugin"),
  "@holdfast/sandbox/backend-kit": () => import("@holdfast/sandbox/backend-kit"),
  "@holdfast/sandbox/plugin": () => import("@holdfast/sandbox/plugin"),
  "@holdfast/session-workflow/plugin": () => import("@holdfast/session-workflow/plugin"),
  "@holdfast/tts/plugin": () => import("@holdfast/tts/plugin"),
  "@holdfast/tts/wav": () => import("@holdfast/tts/wav"),
  ...interopModules,
};
