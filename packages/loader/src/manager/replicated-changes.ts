import type { Json, Operation, Registry } from "@holdfast/registry-core";
import { onEveryReplica } from "./every-replica.js";
import type { Manager } from "./manager.js";

interface OfPlugin {
  pluginId: string;
}

interface Versioned extends OfPlugin {
  version: string;
}

export type ReplicatedChanges = Record<
  "reload" | "rescan" | "setEnabled" | "save" | "reset",
  Operation["handler"]
>;

/** The handlers of the operations that change plugins. Each reaches every replica. */
export function replicatedChanges(registry: Registry, manager: Manager): ReplicatedChanges {
  const { settings } = manager;
  const statusOf = ({ pluginId }: OfPlugin): Json => ({
    status: registry.status(pluginId)?.status ?? "disabled",
  });
  const stored = {
    pluginOf: ({ pluginId }: OfPlugin): string => pluginId,
    follow: (pluginId: string) => manager.follow(pluginId).then(() => statusOf({ pluginId })),
  };

  return {
    reload: onEveryReplica(registry, {
      topic: "plugins.reload",
      here: ({ plugins }: { plugins: OfPlugin[] }) =>
        manager.reload(plugins.map(({ pluginId }) => pluginId)),
      summary: ({ restartRequired, runtime }) => ({
        restartRequired,
        sourceDigests: runtime.sourceDigests,
      }),
    }),
    rescan: onEveryReplica(registry, {
      topic: "plugins.rescan",
      here: () => manager.loadAll().then(() => manager.list()),
      summary: ({ plugins }) => Object.fromEntries(plugins.map(({ id, status }) => [id, status])),
    }),
    setEnabled: onEveryReplica(registry, {
      topic: "plugins.setEnabled",
      here: ({ pluginId, enabled }: OfPlugin & { enabled: boolean }) =>
        manager.setEnabled(pluginId, enabled),
      summary: ({ plugin }) => statusOf({ pluginId: plugin.id }),
      stored,
    }),
    save: onEveryReplica(registry, {
      topic: "plugins.settings.save",
      here: ({ pluginId, version, value }: Versioned & { value: Record<string, unknown> }) =>
        settings.save(pluginId, version, value),
      summary: statusOf,
      stored,
    }),
    reset: onEveryReplica(registry, {
      topic: "plugins.settings.reset",
      here: ({ pluginId, version }: Versioned) => settings.reset(pluginId, version),
      summary: statusOf,
      stored,
    }),
  };
}
