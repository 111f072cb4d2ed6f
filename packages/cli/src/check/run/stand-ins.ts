import { pluginLoading } from "@holdfast/host";
import type { HostModule, HostModules } from "@holdfast/loader";
import type { Lacks } from "../source/source-file.js";

// What the host lacks has been reported. These take its place, so that the run gets past it.

/** It can be called, constructed, read from and awaited, and does nothing. */
const inert: unknown = new Proxy(function () {}, {
  apply: () => inert,
  construct: () => inert as object,
  get(target, key) {
    if (key === Symbol.toPrimitive) return () => "";
    if (key === Symbol.iterator) return () => [].values();
    if (key === "prototype") return Reflect.get(target, key) as unknown;
    return key === "then" || typeof key === "symbol" ? undefined : inert;
  },
});

export function needsStandIns({ exports, members }: Lacks): boolean {
  return exports.size + members.size > 0;
}

export function modulesWithStandIns(
  { exports }: Lacks,
  supplied: ReadonlyMap<string, HostModule>,
): HostModules {
  const modules = { ...pluginLoading.hostModules };
  for (const [specifier, names] of exports) {
    const real = supplied.get(specifier);
    const standIns = Object.fromEntries([...names].map((name) => [name, inert]));
    const load = async (): Promise<object> => ({ ...(await real?.()), ...standIns });
    modules[specifier] = Object.assign(load, real);
  }
  return modules;
}

export function addStandIns(api: object, { members }: Lacks): void {
  for (const member of members) {
    const path = member.split(".");
    const owner = path.slice(0, -1).reduce<unknown>((it, name) => Object(it)[name], api);
    Reflect.set(Object(owner), String(path.at(-1)), inert);
  }
}
