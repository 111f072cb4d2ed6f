import { messageOf, type Unsubscribe } from "@holdfast/registry-core";
import type { Environment } from "../environment.js";
import { ROWS } from "./keys.js";
import { announce, readRow, readRows } from "./rows.js";

/** Announces what other processes, such as `holdfast sandbox recreate`, do to the rows. */
export async function followOtherProcesses(env: Environment): Promise<Unsubscribe> {
  async function catchUp(key: string): Promise<void> {
    try {
      // Each replica that follows tells its own clients.
      announce(env, key, (await readRow(env.store, key))?.row, { local: true });
    } catch (error) {
      env.registry.logger.debug(`A sandbox's change was not read: ${messageOf(error)}`);
    }
  }

  for (const { key, row } of await readRows(env.store)) env.announced.set(key, row);
  return env.store.watch(ROWS, (keys) => {
    for (const key of keys) void catchUp(key);
  });
}
