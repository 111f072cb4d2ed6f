// The names of a runtime's temporary directories on the remote. Each ends in the runtime's tag,
// by which its removal finds those that a killed host left, and no one else's.
import { createHash, randomUUID } from "node:crypto";

export const EXEC_DIR_PREFIX = "/tmp/holdfast-exec-";
export const STAGING_INFIX = ".bootstrap-";

/** The last group of a UUID. */
const TAG_LENGTH = 12;

export function tagOf(reservation: string): string {
  return createHash("sha256").update(reservation).digest("hex").slice(0, TAG_LENGTH);
}

export function newStagingDir(root: string, reservation: string | undefined): string {
  return root + STAGING_INFIX + taggedUuid(reservation);
}

export function newExecDir(reservation: string | undefined): string {
  return EXEC_DIR_PREFIX + taggedUuid(reservation);
}

function taggedUuid(reservation: string | undefined): string {
  const uuid = randomUUID();
  return reservation === undefined ? uuid : uuid.slice(0, -TAG_LENGTH) + tagOf(reservation);
}
