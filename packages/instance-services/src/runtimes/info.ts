import { createHash, randomUUID } from "node:crypto";
import type { InstanceSpec } from "../records/catalog.js";
import { readAt } from "../schemas/pointers.js";
import type { RegisteredType } from "../type-registration.js";
import type { InstanceInfo } from "../types/port.js";

const infos = new WeakMap<RegisteredType, WeakMap<InstanceSpec, InstanceInfo>>();
const loadIds = new WeakMap<RegisteredType, string>();
const declarationIds = new WeakMap<InstanceSpec, string>();

export function infoOf(spec: InstanceSpec, type: RegisteredType | undefined): InstanceInfo {
  const { id, name, source, typeId } = spec;
  if (!type) return { id, name, source, typeId, type: undefined, revision: "none" };
  const bySpec = remembered(infos, type, () => new WeakMap<InstanceSpec, InstanceInfo>());
  return remembered(bySpec, spec, () => {
    const parts = JSON.stringify([id, configIdentity(spec, type), codeIdentity(type)]);
    const revision = createHash("sha256").update(parts).digest("base64url").slice(0, 22);
    return { id, name, source, typeId, type: type.info, revision };
  });
}

// A revision ends up in public ETags, where a hash would let a weak secret be guessed. So what
// may hold one stands for itself by a random id, at the cost of a new revision at each start.

function configIdentity(spec: InstanceSpec, { secretPointers }: RegisteredType): string {
  const hasSecret = secretPointers.some((pointer) => readAt(spec.config, pointer) !== undefined);
  return hasSecret && !spec.stored ? remembered(declarationIds, spec, randomUUID) : spec.stamp;
}

function codeIdentity(type: RegisteredType): string {
  const { digest, config = {} } = type.scope.plugin;
  const isKnownByDigest = digest !== undefined && Object.keys(config).length === 0;
  return isKnownByDigest ? `${type.info.version} ${digest}` : remembered(loadIds, type, randomUUID);
}

function remembered<K extends object, V>(map: WeakMap<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as V;
}
