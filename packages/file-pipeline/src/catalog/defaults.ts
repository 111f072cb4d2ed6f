import type { InstanceDeclaration } from "../instances-port.js";
import type { Pipeline } from "../types/wire.js";

const pluginId = "builtin.files";

export const DEFAULT_INSTANCES: Record<string, InstanceDeclaration> = {
  "dated-path": { type: "builtin.dated-path", pluginId },
  "local-storage": { type: "builtin.local-storage", config: { directory: "uploads" }, pluginId },
  resize: { type: "builtin.resize:access", pluginId },
};

export const DEFAULT_PIPELINE: Pipeline = {
  path: "dated-path",
  storage: "local-storage",
  upload: [],
  access: [{ instance: "resize", params: ["width", "height", "fit", "format", "quality"] }],
  postSave: [],
};
