import type { InstanceTypeView, InstanceView } from "@holdfast/instance-services";
import { app } from "../../app.js";

export interface Catalog {
  readonly types: InstanceTypeView[];
  readonly instances: InstanceView[];
}

export const CATALOG_EVENTS = ["instances.changed", "plugins.changed"];

/** Those of the file pipeline, in the order in which a file meets them. */
const FILE_ROLES = new Map([
  ["upload", "Upload steps"],
  ["path", "Paths"],
  ["storage", "Storages"],
  ["post_save", "Post-save steps"],
  ["access", "Access steps"],
]);

export async function readCatalog(): Promise<Catalog> {
  const [{ types }, { instances }] = await Promise.all([
    app.gateway.call<Pick<Catalog, "types">>("instances.types", { locale: navigator.language }),
    app.gateway.call<Pick<Catalog, "instances">>("instances.list"),
  ]);
  return { types, instances };
}

export function typeOf({ types }: Catalog, id: string | undefined): InstanceTypeView | undefined {
  return types.find((type) => type.id === id);
}

/** Under a heading for each role, the known roles first. */
export function byRole<T extends { role?: string }>(all: readonly T[]): [string, T[]][] {
  const roles = new Set([...FILE_ROLES.keys(), ...all.map(({ role }) => role)]);
  return [...roles]
    .map((role): [string, T[]] => [headingOf(role), all.filter((it) => it.role === role)])
    .filter(([, members]) => members.length > 0);
}

export function isForFiles({ role }: InstanceTypeView): boolean {
  return FILE_ROLES.has(role);
}

export function headingOf(role: string | undefined): string {
  if (role === undefined) return "Without a plugin";
  return FILE_ROLES.get(role) ?? (role === "plugin" ? "Other" : role);
}
