import type { InstanceDeclaration } from "../instances-port.js";
import type { Pipeline } from "../types/wire.js";

const pluginId = "builtin.files";

export const UPLOADS_DIR = "uploads";

export const DEFAULT_INSTANCES: Record<string, InstanceDeclaration> = {
  "dated-path": { type: "builtin.dated-path", pluginId },
  "local-storage": { type: "builtin.local-storage", config: { directory: UPLOADS_DIR }, pluginId },
  resize: { type: "builtin.resize:access", pluginId },
};

/** With the uploads port. The storage keeps its id, which files and saved pipelines name. */
export const SHARED_INSTANCES: Record<string, InstanceDeclaration> = {
  ...DEFAULT_INSTANCES,
  "local-storage": { type: "builtin.shared-storage", name: "Host's bucket", pluginId },
};

export const DEFAULT_PIPELINE: Pipeline = {
  path: "dated-path",
  storage: "local-storage",
  upload: [],
  access: [{ instance: "resize", params: ["width", "height", "fit", "format", "quality"] }],
  postSave: [],
};
