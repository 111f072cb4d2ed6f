import type { Json } from "@holdfast/registry-core";
import type { Pipeline } from "../types/wire.js";

/** Their types come from the bundled plugin `builtin.files`. */
export const DEFAULT_INSTANCES: Record<string, { type: string; config: Record<string, Json> }> = {
  "dated-path": { type: "builtin.dated-path", config: {} },
  "local-storage": { type: "builtin.local-storage", config: { directory: "uploads" } },
  resize: { type: "builtin.resize:access", config: {} },
};

export const DEFAULT_PIPELINE: Pipeline = {
  path: "dated-path",
  storage: "local-storage",
  upload: [],
  access: [{ instance: "resize", params: ["width", "height", "fit", "format", "quality"] }],
  postSave: [],
};
