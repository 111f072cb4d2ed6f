import type { ChildProcess } from "node:child_process";
import type { Socket as UdpSocket } from "node:dgram";
import { type EventEmitter, getEventListeners } from "node:events";
import type { FSWatcher, PathLike } from "node:fs";
import type { Server, Socket } from "node:net";
import { basename } from "node:path";
import type { Worker } from "node:worker_threads";
import type { LeakKind } from "./leak.js";

/** Holds its handle weakly, so that watching a plugin keeps none of its code alive. */
export interface Resource {
  readonly kind: LeakKind;
  /** Of a listener. */
  readonly emitter?: WeakRef<object>;
  /** Of a timer. */
  readonly timer?: WeakRef<object>;
  isOpen(): boolean;
  /** Whether it has been told to end, which may take a while. */
  isEnding(): boolean;
  describe(): string;
  end(): void;
}

interface Traits<Handle> {
  isOpen(handle: Handle): boolean;
  isEnding?(handle: Handle): boolean;
  describe(handle: Handle): string;
  end(handle: Handle): unknown;
}

function weakly<Handle extends object>(
  kind: LeakKind,
  ref: WeakRef<Handle>,
  traits: Traits<Handle>,
): Resource {
  const ask = <T>(trait: keyof Traits<Handle>, ifGone: T): T => {
    const handle = ref.deref();
    return ((handle && traits[trait]?.(handle)) ?? ifGone) as T;
  };
  return {
    kind,
    isOpen: () => ask("isOpen", false),
    isEnding: () => ask("isEnding", false),
    describe: () => ask("describe", `a ${kind}`),
    end: () => ask("end", undefined),
  };
}

/** A timer can be cleared in many ways and by any code; only Node's flag knows them all. */
export type Timer = Disposable & {
  _destroyed?: boolean;
  _repeat?: number | null;
  _idleTimeout?: number;
};

export function timer(handle: Timer): Resource {
  const ref = new WeakRef(handle);
  const resource = weakly("timer", ref, {
    isOpen: (it) => !it._destroyed,
    describe: ({ _repeat: every, _idleTimeout: ms }) => {
      if (every) return `an interval of ${every} ms`;
      return ms === undefined ? "an immediate" : `a timeout of ${Math.round(ms)} ms`;
    },
    end: (it) => it[Symbol.dispose](),
  });
  return { ...resource, timer: ref };
}

export function server(handle: Server): Resource {
  return weakly("server", new WeakRef(handle), {
    isOpen: (it) => it.listening,
    describe: (it) => {
      const address = it.address();
      return `a server on ${typeof address === "string" ? address : `port ${address?.port}`}`;
    },
    end: (it) => it.close(),
  });
}

export function socket(handle: Socket): Resource {
  return weakly("socket", new WeakRef(handle), {
    isOpen: (it) => !it.destroyed,
    isEnding: (it) => it.writableEnded,
    describe: ({ remoteAddress, remotePort }) =>
      remoteAddress ? `a socket to ${remoteAddress}:${remotePort}` : "a socket",
    end: (it) => it.destroy(),
  });
}

export function udpSocket(handle: UdpSocket): Resource {
  return weakly("socket", new WeakRef(handle), {
    isOpen: (it) => {
      try {
        return Boolean(it.address());
      } catch {
        return false;
      }
    },
    describe: (it) => `a UDP socket on port ${it.address().port}`,
    end: (it) => it.close(),
  });
}

export function child(handle: ChildProcess): Resource {
  return weakly("child", new WeakRef(handle), {
    isOpen: (it) => it.pid !== undefined && it.exitCode === null && it.signalCode === null,
    isEnding: (it) => it.killed || it.stdin?.writableEnded === true,
    // Without its arguments, which may hold a secret.
    describe: (it) => `a child process (${basename(it.spawnfile)})`,
    end: (it) => it.kill("SIGKILL"),
  });
}

export function worker(handle: Worker): Resource {
  return weakly("worker", new WeakRef(handle), {
    isOpen: (it) => it.threadId !== -1,
    describe: () => "a worker thread",
    end: (it) => it.terminate(),
  });
}

const closedWatchers = new WeakSet<object>();

export function watcher(handle: FSWatcher, path: PathLike): Resource {
  handle.once("close", markClosed);
  return weakly("watcher", new WeakRef(handle), {
    isOpen: (it) => !closedWatchers.has(it),
    describe: () => `a watcher of ${String(path)}`,
    end: (it) => it.close(),
  });
}

function markClosed(this: object): void {
  closedWatchers.add(this);
}

/** All that `fs.promises.watch` shows of its watcher. */
export function nativeWatcher(handle: { hasRef(): boolean; close(): void }): Resource {
  return weakly("watcher", new WeakRef(handle), {
    isOpen: (it) => it.hasRef(),
    describe: () => "a file watcher",
    end: (it) => it.close(),
  });
}

/** What `fs.watchFile` gives, which lives for as long as it has listeners. */
export function poller(handle: EventEmitter, path: PathLike, stop: () => void): Resource {
  return weakly("watcher", new WeakRef(handle), {
    isOpen: (it) => it.listenerCount("change") > 0,
    describe: () => `a watcher of ${String(path)}`,
    end: stop,
  });
}

type Listener = (...args: unknown[]) => void;

export function listener(
  target: EventEmitter | EventTarget,
  event: string,
  fn: Listener,
): Resource {
  const emitter = new WeakRef(target);
  // `once` adds a wrapper, and lists the function that is in it.
  const added = new WeakRef((fn as { listener?: Listener }).listener ?? fn);
  const resource = weakly("listener", emitter, {
    isOpen: (it) => getEventListeners(it, event).includes(added.deref() as Listener),
    describe: (it) => `a listener for "${String(event)}" on ${nameOf(it)}`,
    end: (it) => {
      const callback = added.deref() as Listener;
      if (it instanceof EventTarget) it.removeEventListener(event, callback);
      else it.off(event, callback);
    },
  });
  return { ...resource, emitter };
}

/** The name of an emitter that lives as long as the process does. */
export function processEmitterName(emitter: object | undefined): string | undefined {
  if (emitter === process) return "process";
  // By its descriptor, since reading `process.stdin` would open it.
  const stream = ["stdin", "stdout", "stderr"][(emitter as { fd?: number } | undefined)?.fd ?? -1];
  return stream && `process.${stream}`;
}

function nameOf(emitter: object): string {
  return processEmitterName(emitter) ?? `a long-lived ${emitter.constructor?.name ?? "emitter"}`;
}
