import { randomBytes } from "node:crypto";
import type { Definition } from "@holdfast/file-pipeline/plugin";
import { identity } from "./identity.js";

type Settings = { prefix?: string; naming?: "name-and-random" | "random" | "name" };

const RANDOM_BYTES = 12;
/** At four bytes each, this leaves room for the rest in a file name of 255 bytes. */
const MAX_NAME_CHARACTERS = 48;

const EXTENSIONS = new Map([
  ["image/jpeg", "jpg"],
  ["image/png", "png"],
  ["image/apng", "png"],
  ["image/gif", "gif"],
  ["image/webp", "webp"],
  ["image/avif", "avif"],
  ["image/heic", "heic"],
  ["image/tiff", "tiff"],
  ["image/svg+xml", "svg"],
  ["application/pdf", "pdf"],
]);
const IMAGE_EXTENSION = /^(jpe?g|png|gif|webp|avif|tiff?)$/;

export const datedPath: Definition<"path"> = {
  ...identity("dated-path", "Dated path", "Names a file by its day, its name and a random part."),
  kind: "path",
  configSchemaVersion: 1,
  configSchema: {
    type: "object",
    additionalProperties: false,
    properties: {
      prefix: {
        type: "string",
        title: "Prefix",
        description: "Folders before the date, such as blog/images.",
        pattern: "^([\\w-]+(/[\\w-]+)*)?$",
        maxLength: 200,
      },
      naming: {
        type: "string",
        title: "Naming",
        description: "With the name alone, a URL can be guessed, and a name is taken for the day.",
        enum: ["name-and-random", "random", "name"],
        default: "name-and-random",
      },
    },
  },
  async createInstance({ config }) {
    const { prefix, naming = "name-and-random" } = config as Settings;
    return {
      async generate({ record, metadata, originalName = "" }) {
        const day = new Date(record.createdAt).toISOString().slice(0, 10).replaceAll("-", "/");
        const { stem, extension } = partsOf(originalName);
        const name = naming === "random" ? "" : safeName(stem);
        const random = naming === "name" && name ? "" : randomBytes(RANDOM_BYTES).toString("hex");
        const file = `${joined("-", name, random)}.${extensionFor(metadata.mimeType, extension)}`;
        return { logicalKey: joined("/", prefix, day, file) };
      },
    };
  },
};

function joined(separator: string, ...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}

/** Some clients send the whole path that the file had. */
function partsOf(originalName: string): { stem: string; extension: string | undefined } {
  const name = originalName.trim().split(/[\\/]/).at(-1) ?? "";
  const extension = /\.([a-z\d]{1,10})$/i.exec(name)?.[1]?.toLowerCase();
  return { stem: extension ? name.slice(0, -extension.length - 1) : name, extension };
}

/** Letters and digits of any script, with hyphens for all else. Lower case suits every disk. */
function safeName(stem: string): string {
  const words =
    stem
      .toLowerCase()
      .normalize("NFC")
      .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  return Array.from(words.join("-")).slice(0, MAX_NAME_CHARACTERS).join("").replace(/-$/, "");
}

/** The name's own serves only for content of no known type, and may not call that an image. */
function extensionFor(mimeType: string | null, named: string | undefined): string {
  const known = EXTENSIONS.get(mimeType ?? "");
  return known ?? (named && !IMAGE_EXTENSION.test(named) ? named : "bin");
}
