import { randomUUID } from "node:crypto";
import { parse } from "node:path";
import { HoldfastError, type NewMedia } from "@holdfast/registry-core";

const FOLDER = /^[a-z0-9][a-z0-9-]{0,63}$/;
const ID = /^[a-z0-9][a-z0-9-]{0,63}\/[a-z0-9][a-z0-9-]{0,99}\.[a-z0-9]{1,10}$/;
const EXTENSION = /^\.?([a-z0-9]{1,10})$/;
const LONGEST_STEM = 48;

export function isMediaFolder(name: string): boolean {
  return FOLDER.test(name);
}

export function isMediaId(text: string): boolean {
  return ID.test(text);
}

export function checkedMediaId(id: string): string {
  if (isMediaId(id)) return id;
  const problem = `${JSON.stringify(id)} is not the id of a media file.`;
  throw new HoldfastError("STORE_INVALID_INPUT", problem, { field: "id" });
}

export function newMediaId(folder: string, { extension, name = "" }: NewMedia): string {
  if (!isMediaFolder(folder)) {
    const problem = "A media folder's name is made of lowercase letters, digits and hyphens.";
    throw new HoldfastError("STORE_INVALID_INPUT", problem, { field: "folder" });
  }
  const ending = EXTENSION.exec(extension.trim().toLowerCase())?.[1] ?? "bin";
  return `${folder}/${stemOf(name)}${randomUUID()}.${ending}`;
}

/** The plain words of a name, each followed by a hyphen. */
function stemOf(name: string): string {
  const unaccented = parse(name)
    .name.slice(0, LONGEST_STEM)
    .normalize("NFD")
    .replace(/\p{M}/gu, "");
  const words = unaccented.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.map((word) => `${word}-`).join("");
}
