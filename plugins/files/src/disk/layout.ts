import { logicalKey, safePath } from "@holdfast/file-pipeline/plugin";
import { PluginError } from "@holdfast/instance-services/plugin";

/** Under the root, for the storage's own bookkeeping. No key leads into it. */
export const OWN_DIR = ".holdfast";

export function isOwn(key: string): boolean {
  return key.split("/", 1)[0]?.toLowerCase() === OWN_DIR;
}

export async function pathOf(root: string, key: string): Promise<string> {
  if (isOwn(logicalKey(key))) {
    throw new PluginError("INVALID_INPUT", `A key may not begin with ${OWN_DIR}.`);
  }
  return safePath(root, key);
}
