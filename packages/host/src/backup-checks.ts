// What must hold before an import writes anything.
import { existsSync } from "node:fs";
import { createVault } from "@holdfast/instance-services";
import { HoldfastError, type Json, type Store } from "@holdfast/registry-core";
import { isLiveLease } from "@holdfast/registry-core/store-lease";
import { scan } from "@holdfast/registry-core/store-scan";
import { openSqliteStore } from "@holdfast/store";
import type { RawRecord } from "@holdfast/store/backup";
import type { Deployment } from "./backup-deployment.js";
import { IMPORTED, isLease, KEY_IN_USE, staysBehind } from "./backup-records.js";
import type { DataPaths } from "./data-dir.js";
import { keySourceOf } from "./secret-key.js";
import { openHostStore } from "./store.js";
import { KEY_VARIABLE, type Variables } from "./variables.js";

/** What a host writes by merely starting, as keys and prefixes. */
const OF_A_FIRST_START = [KEY_IN_USE, "sandbox/deployment"];

/**
 * Passes a store that nobody has used, and one that is as an import of this archive left it.
 * Before the archive's id is known, that of any import passes.
 */
export async function assertUnused(deployment: Deployment, archiveId?: string): Promise<void> {
  const { paths, config, isSqlite, storeName } = deployment;
  if (isSqlite && !existsSync(paths.store)) return;
  const opened = await openHostStore({ dataDir: paths.root }, config);
  const use = await useOf(opened.store, archiveId).finally(() => opened.close());
  if (use === "host") {
    const problem = `A host is using the store ${storeName}, so nothing was imported.`;
    const remedy = "Stop it first. One that was killed on another machine counts for a minute.";
    throw new HoldfastError("HOST_RUNNING", problem, { remedy });
  }
  if (use === "data") {
    const problem = `The store ${storeName} has data, so nothing was imported.`;
    const remedy = isSqlite
      ? "Name a new data directory with --data, or move this one away."
      : "Set store.url to an empty database.";
    throw new HoldfastError("STORE_NOT_EMPTY", problem, { remedy });
  }
}

async function useOf(store: Store, archiveId?: string): Promise<"host" | "data" | undefined> {
  const mark = await store.get(IMPORTED);
  const isRepeat = mark && (archiveId === undefined || mark.value === archiveId);
  const importedUpTo = isRepeat ? mark.version : 0;
  for await (const record of scan(store)) {
    if (isLease(record) && isLiveLease(record)) return "host";
    const isIdle = OF_A_FIRST_START.some((prefix) => record.key.startsWith(prefix));
    if (!isIdle && !staysBehind(record) && record.version > importedUpTo) return "data";
  }
  return undefined;
}

export interface KeyCheck {
  /** The archive's secrets, and its record of their key. */
  vault: readonly RawRecord[];
  paths: DataPaths;
  variables: Variables | undefined;
  withoutKey: boolean | undefined;
}

/** Opens every secret with the key at hand, and gives warnings of those that stay closed. */
export async function checkKey({
  vault,
  paths,
  variables,
  withoutKey,
}: KeyCheck): Promise<string[]> {
  await using store = await openSqliteStore({ file: ":memory:" });
  for (const { key, json } of vault) {
    await store.commit([], [{ type: "put", key, value: JSON.parse(json) as Json }]);
  }
  const key = keySourceOf(paths, variables);
  const { unreadable } = await createVault({ store, key }).check();
  const { code } = unreadable.find((it) => it.code.startsWith("SECRET_KEY_")) ?? {};
  if (code === undefined) return unreadable.map(({ message }) => message);
  if (withoutKey) {
    return [
      "The secrets cannot be read without their key. If it is lost for good, run " +
        "`holdfast secrets rotate --forget-unreadable`, and enter them again.",
    ];
  }

  const problem =
    code === "SECRET_KEY_MISSING"
      ? "The archive has secrets, and their deployment key is not here, so nothing was imported."
      : `The key in ${key.name} does not open the archive's secrets, so nothing was imported.`;
  const remedy =
    `Set ${KEY_VARIABLE} to the key that the exported host had then, or copy its secret.key to ` +
    `${paths.secretKey}. If the key is lost, add --without-key.`;
  throw new HoldfastError(code, problem, { remedy });
}
