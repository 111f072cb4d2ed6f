import type { Lifecycle, ReplicaLifecycle } from "./lifecycle.js";

export type WithLifecycle = <T>(work: (lifecycle: ReplicaLifecycle) => Promise<T>) => Promise<T>;

/** The lifecycle's methods, each of which loads it first. */
export function lazyLifecycle(run: WithLifecycle): Lifecycle {
  return {
    open: (...args) => run((it) => it.open(...args)),
    plan: (...args) => run((it) => it.plan(...args)),
    close: (...args) => run((it) => it.close(...args)),
    sweep: (...args) => run((it) => it.sweep(...args)),
    forget: (yardId) => run((it) => it.forget(yardId)),
    get: (...args) => run((it) => it.get(...args)),
    list: (options) => run((it) => it.list(options)),
    status: (options) => run((it) => it.status(options)),
    yards: {
      list: (options) => run((it) => it.yards.list(options)),
      promote: (...args) => run((it) => it.yards.promote(...args)),
      usage: (options) => run((it) => it.yards.usage(options)),
    },
    workspaces: {
      list: () => run((it) => it.workspaces.list()),
      create: (name) => run((it) => it.workspaces.create(name)),
      createKey: (options) => run((it) => it.workspaces.createKey(options)),
      listKeys: (options) => run((it) => it.workspaces.listKeys(options)),
      revokeKey: (id) => run((it) => it.workspaces.revokeKey(id)),
      authenticate: (key) => run((it) => it.workspaces.authenticate(key)),
    },
  };
}
