import { HoldfastError } from "@holdfast/registry-core";

const MAX_ID_LENGTH = 48;
/** The loader refuses these. */
const RESERVED_IDS = ["node-mcp"];

export interface Names {
  /** Such as `my-plugin`: also the name of the npm package. */
  id: string;
  /** Such as `my_plugin_greet`, which every model's API accepts. */
  tool: string;
}

export function namesFor(folderName: string, givenId: string | undefined): Names {
  const id = slugOf(givenId ?? folderName);
  if (!id || RESERVED_IDS.includes(id) || (givenId !== undefined && id !== givenId.trim())) {
    const problem =
      givenId === undefined
        ? `The folder name "${folderName}" gives no id for a plugin.`
        : `"${givenId}" cannot be the id of a plugin.`;
    const remedy = `Give --id with up to ${MAX_ID_LENGTH} lower-case letters, digits and dashes, such as my-plugin.`;
    throw new HoldfastError("INVALID_REQUEST", problem, { field: "id", remedy });
  }
  const tool = `${id.replaceAll("-", "_")}_greet`;
  return { id, tool: /^\d/.test(tool) ? `plugin_${tool}` : tool };
}

function slugOf(name: string): string {
  return name
    .normalize("NFKD")
    .replace(/\p{Mark}/gu, "")
    .replace(/([a-z])([A-Z])/g, "$1-$2")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, MAX_ID_LENGTH)
    .replace(/^-|-$/g, "");
}
