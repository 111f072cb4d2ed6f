import type { Caller, Operation, Registry } from "@holdfast/registry-core";
import { serveMedia } from "../serving/routes.js";
import type { MediaKind, MediaProviderRow, MediaProviders } from "../task-types.js";
import { mediaOperations } from "../tasks/operations.js";
import { TASK_EVENT } from "../tasks/task-store.js";
import { Tasks } from "../tasks/tasks.js";
import { viewsOf } from "../tasks/views.js";
import { isOffered, providersOf, rowOf } from "./provider-set.js";
import { toolOf } from "./tool.js";
import type { MediaTool, MediaToolOptions } from "./types.js";

const KINDS: readonly MediaKind[] = ["image", "music", "video"];

export interface MediaTools {
  readonly create: (options?: MediaToolOptions, caller?: Caller) => MediaTool[];
  readonly recover: () => Promise<void>;
  readonly ended: () => Promise<void>;
  readonly stop: () => Promise<void>;
  readonly operations: readonly Operation[];
  readonly events: readonly string[];
}

/** The tools of one registry, with their tasks and the routes to their files. */
export function createMediaTools(registry: Registry, hostWorkspace: string): MediaTools {
  const tasks = new Tasks(registry);
  const view = viewsOf(registry);
  serveMedia(registry);

  const rowsOf = (kind: MediaKind): MediaProviderRow[] =>
    providersOf(registry, kind).map((entry) => rowOf(registry, entry));
  const providers = (): MediaProviders => ({
    image: rowsOf("image"),
    music: rowsOf("music"),
    video: rowsOf("video"),
  });

  return {
    create(options = {}, caller) {
      const { sessionKey, agentId, sandboxed, generation, workspaceDir = hostWorkspace } = options;
      if (!tasks.available || (generation && generation.state !== "active")) return [];
      const context = { sessionKey, agentId, sandboxed, generation, workspaceDir };
      return KINDS.filter((kind) =>
        isOffered(registry, kind, providersOf(registry, kind, generation)),
      ).map((kind) => toolOf({ ...context, registry, kind, caller, tasks, view }));
    },
    recover: () => tasks.recover(),
    ended: () => tasks.ended(),
    stop: () => tasks.stop(),
    operations: mediaOperations(registry, tasks, view, providers),
    events: [TASK_EVENT],
  };
}
