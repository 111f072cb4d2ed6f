// What a data directory has besides its store, and which of that a backup leaves behind.
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { type HostConfig, isPlainObject, type Store, valueAt } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import { INSTANCES, pathInside } from "./backup-records.js";
import { DISK_IDS, HOST_FOLDERS, mayBeStorage, SANDBOX_COPIES, UPLOADS } from "./backup-shelves.js";
import type { DataPaths } from "./data-dir.js";

const LOCAL_STORAGE = "builtin.local-storage";

export type LeftBehind = {
  what: string;
  /** A path on the exporting machine, or a variable's name. */
  where: string;
  advice: string;
};

export interface Storages {
  /** From the data directory. */
  inside: string[];
  outside: string[];
}

/** The folders of declared and stored instances. The default uploads have a shelf of their own. */
export async function findStorages(
  { root, ...others }: DataPaths,
  config: HostConfig,
  store: Store,
): Promise<Storages> {
  const instances: unknown[] = isPlainObject(config.instances)
    ? Object.values(config.instances)
    : [];
  for await (const { value } of scan(store, { prefix: INSTANCES })) instances.push(value);

  const found = { inside: new Set<string>(), outside: new Set<string>() };
  for (const instance of instances) {
    const directory = valueAt(instance, "config.directory");
    const isLocal = valueAt(instance, "type") === LOCAL_STORAGE && typeof directory === "string";
    // Another plugin's storage has its directory made absolute when it is saved.
    for (const path of isLocal ? [resolve(root, directory)] : textsIn(instance)) {
      const folder = pathInside(root, path);
      if (folder === undefined) {
        if (isLocal) found.outside.add(path);
      } else if (mayBeStorage({ root, ...others }, folder) && (await isFolder(path))) {
        found.inside.add(folder);
      }
    }
  }
  return { inside: [...found.inside], outside: [...found.outside] };
}

export async function findDiskIds({ root }: DataPaths): Promise<string[]> {
  const reads = DISK_IDS.map((file) => readFile(join(root, file), "utf8").catch(() => ""));
  return (await Promise.all(reads)).map((text) => text.trim()).filter(Boolean);
}

/** Only what this deployment has. */
export async function findLeftBehind(paths: DataPaths, storages: Storages): Promise<LeftBehind[]> {
  const { root, token, plugins, workspace } = paths;
  const candidates: LeftBehind[] = [
    { what: "the generated token", where: token, advice: "copy it if clients are to keep it" },
    { what: "installed plugins", where: plugins, advice: "install them again, or copy the folder" },
    { what: "the workspace", where: workspace, advice: "copy it" },
    {
      what: "sandboxes' private copies",
      where: join(root, SANDBOX_COPIES),
      advice: "copy them, or they start again from the workspace",
    },
    ...storages.outside.map((where) => ({
      what: "a storage outside the data directory",
      where,
      advice: "copy it to the same path",
    })),
    ...(await strangersIn(paths, storages)).map((where) => ({
      what: "something that is not the host's",
      where,
      advice: "copy it if you need it",
    })),
  ];
  const present = await Promise.all(candidates.map(({ where }) => hasContent(where)));
  return candidates.filter((_, index) => present[index]);
}

async function strangersIn(paths: DataPaths, { inside }: Storages): Promise<string[]> {
  const carried = [UPLOADS, ...HOST_FOLDERS, ...inside].map((folder) => folder.split("/")[0]);
  const names = await readdir(paths.root).catch(() => []);
  return names
    .filter((name) => mayBeStorage(paths, name) && !carried.includes(name))
    .filter((name) => !name.startsWith(basename(paths.secretKey)) && !name.startsWith("."))
    .map((name) => join(paths.root, name));
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(textsIn) : [];
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

async function hasContent(path: string): Promise<boolean> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats !== undefined;
  return (await readdir(path).catch(() => ["unreadable"])).length > 0;
}
