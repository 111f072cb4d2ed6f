import { createHash } from "node:crypto";

const ROOT = "file-pipeline/";

export type ItemKind = "tag" | "collection";

/** Users' text may be longer than a store key, or hold its separator. */
export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 32);
}

function ownerRoot(ownerId: string | null): string {
  return `${ROOT}owner/${ownerId === null ? "guests" : digest(ownerId)}/`;
}

/** Every key of the stored format. A name in the plural is a prefix. */
export const keys = {
  pipeline: `${ROOT}pipeline`,
  files: `${ROOT}file/`,
  file: (id: string) => `${ROOT}file/${id}`,
  /** Claims a public path for one file. */
  path: (logicalKey: string) => `${ROOT}path/${digest(logicalKey)}`,
  objects: (storage: string) => `${ROOT}object/${storage}/`,
  /** Claims a storage key from before its bytes are written until they are gone. */
  object: (storage: string, storageKey: string) => keys.objects(storage) + digest(storageKey),
  /** Rewritten with each claim, so that deleting an instance conflicts with its first file. */
  lastClaim: (storage: string) => `${ROOT}last-claim/${storage}`,
  intents: `${ROOT}intent/`,
  intent: (fileId: string) => `${ROOT}intent/${fileId}`,
  uploadLease: (fileId: string) => `${ROOT}uploading/${fileId}`,
  owners: `${ROOT}owner/`,
  /** Of an item's files or, without one, of all the owner's. */
  entries: (ownerId: string | null, itemId = "all") => `${ownerRoot(ownerId)}index/${itemId}/`,
  item: (ownerId: string, kind: ItemKind, id: string) => `${ownerRoot(ownerId)}${kind}/${id}`,
  names: (ownerId: string, kind: ItemKind) => `${ownerRoot(ownerId)}${kind}-name/`,
} as const;

export const QUEUES = {
  postSave: "files.post-save",
  removal: "files.removal",
  unindex: "files.unindex",
} as const;

/** For the jobs of `queue` that need one replica's disk. */
export function diskQueue(queue: string, diskId: string): string {
  return `${queue}.${diskId}`;
}

/** Asks the replicas whose disk has some bytes. */
export const LOCATE_TOPIC = "files.locate";

/** Whether a caller's text could be an id of ours, and so may become part of a key. */
export function isId(text: unknown): text is string {
  return typeof text === "string" && /^[\da-f-]{36}$/.test(text);
}
