import { realpath, rename, rm, stat } from "node:fs/promises";
import { basename, join } from "node:path";

import { HoldfastError } from "@holdfast/registry-core";

import type { ForkReport, ForkRequest, YardDriver } from "../types.js";
import type { Collection } from "./collection.js";
import { readFailure, writeFailure } from "./errors.js";
import { FileCollection } from "./file.js";
import { FolderCollection } from "./folder.js";
import { forkDocuments } from "./fork.js";

const FILE_EXTENSION = /\.(json|jsonl|ndjson)$/i;
/** JSON has no place for a mark, so a fork is known by its name. */
const FORK_MARK = ".holdfast-fork";

const isForkName = (path: string): boolean =>
  basename(path).replace(FILE_EXTENSION, "").endsWith(FORK_MARK);

const unfinished = (path: string): string => `${path}.partial`;

async function openCollection(path: string): Promise<Collection> {
  try {
    if ((await stat(path)).isDirectory()) return await FolderCollection.open(path);
    return await FileCollection.open(path, !/\.json$/i.test(path));
  } catch (error) {
    throw readFailure(path, error);
  }
}

async function build(source: string, request: ForkRequest, path?: string): Promise<ForkReport> {
  const collection = await openCollection(source);
  try {
    return await forkDocuments(collection, request, path);
  } finally {
    await collection.close();
  }
}

export const documentsDriver: YardDriver = {
  describe: (location) => location,

  isFork: async ({ location }) => isForkName(await realpath(location).catch(() => location)),

  chooseTarget({ location }, { id, directory }) {
    const extension = FILE_EXTENSION.exec(location)?.[0].toLowerCase() ?? "";
    return { kind: "documents", name: join(directory, id + FORK_MARK + extension) };
  },

  plan: ({ location }, request) => build(location, request),

  async fork({ location }, request) {
    const { name } = request.target;
    try {
      const report = await build(location, request, unfinished(name));
      await rename(unfinished(name), name);
      return { ...report, location: name };
    } catch (error) {
      throw writeFailure(name, error);
    }
  },

  async teardown({ name }) {
    if (!isForkName(name)) {
      throw new HoldfastError("INVALID_INPUT", `${name} is no fork, so it is not removed.`);
    }
    // In this order, a rename by a builder that is still running cannot slip between the two.
    for (const path of [unfinished(name), name]) await rm(path, { recursive: true, force: true });
  },
};
