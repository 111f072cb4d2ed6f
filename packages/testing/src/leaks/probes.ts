import { createHook } from "node:async_hooks";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { EventEmitter } from "node:events";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { Server, Socket } from "node:net";
import * as resources from "./resources.js";
import { callers, type Frame } from "./stack.js";

export type Observer = (resource: resources.Resource, frames: readonly Frame[]) => void;
type Undo = () => void;
type Made = (self: never, args: never, result: never) => resources.Resource | undefined;

const BY_ASYNC_TYPE = new Map<string, (handle: never) => resources.Resource>([
  ["Timeout", resources.timer],
  ["Immediate", resources.timer],
  ["FSEVENTWRAP", resources.nativeWatcher],
]);

const observers = new Set<Observer>();
let undos: Undo[] = [];

/** Tells `observer` of each resource that is made in this process, and of who made it. */
export function observe(observer: Observer): Undo {
  if (observers.size === 0) undos = install();
  observers.add(observer);
  return () => {
    if (!observers.delete(observer) || observers.size > 0) return;
    for (const undo of undos.splice(0)) undo();
    syncBuiltinESMExports();
  };
}

function install(): Undo[] {
  const listened: Made = (self: EventEmitter, [event, fn]: [string, () => void]) =>
    fn ? resources.listener(self, event, fn) : undefined;
  const installed = [
    onHandles(),
    onChannel("child_process", "process", resources.child),
    onChannel("worker_threads", "worker", resources.worker),
    onChannel("udp.socket", "socket", resources.udpSocket),
    afterCall(Server.prototype, "listen", resources.server),
    afterCall(Socket.prototype, "connect", resources.socket),
    afterCall(fs, "watch", (_, [path]: [string], made) => resources.watcher(made, path)),
    afterCall(fs, "watchFile", (_, [path]: [string], made) =>
      resources.poller(made, path, unwatcher(path)),
    ),
    afterCall(EventEmitter.prototype, "on", listened),
    afterCall(EventEmitter.prototype, "addListener", listened),
    afterCall(EventEmitter.prototype, "prependListener", listened),
    afterCall(EventTarget.prototype, "addEventListener", listened),
  ];
  syncBuiltinESMExports();
  return installed;
}

function unwatcher(path: string): () => void {
  return () => fs.unwatchFile(path);
}

function announce(resource: resources.Resource | undefined, probe: Function): void {
  if (!resource || observers.size === 0) return;
  const frames = callers(probe);
  for (const observer of observers) observer(resource, frames);
}

function onHandles(): Undo {
  function init(_id: number, type: string, _trigger: number, handle: object): void {
    announce(BY_ASYNC_TYPE.get(type)?.(handle as never), init);
  }
  const hook = createHook({ init }).enable();
  return () => void hook.disable();
}

function onChannel(name: string, key: string, made: (handle: never) => resources.Resource): Undo {
  function probe(message: unknown): void {
    announce(made(Reflect.get(message as object, key) as never), probe);
  }
  subscribe(name, probe);
  return () => void unsubscribe(name, probe);
}

function afterCall(owner: object, method: string, made: Made): Undo {
  const original = Reflect.get(owner, method) as Function;
  function probe(this: unknown, ...args: unknown[]): unknown {
    const result: unknown = Reflect.apply(original, this, args);
    if (this || owner === fs) announce(made(this as never, args as never, result as never), probe);
    return result;
  }
  Reflect.set(owner, method, probe);
  return () => {
    // Whoever wrapped it after us keeps their wrapper.
    if (Reflect.get(owner, method) === probe) Reflect.set(owner, method, original);
  };
}
