import { type HostConfig, type Store } from "@holdfast/registry-core";
import { entryOf } from "../config/plugins-config.js";
import { recordsById } from "./stored.js";

const PREFIX = "plugins/enabled/";

/** The stored shape. `configured` is what the config's entry said when the choice was made. */
type Choice = { enabled: boolean; configured: boolean | null };

/** What operators chose with `setEnabled`. Editing the entry's `enabled` ends a choice. */
export class Choices {
  #choices = new Map<string, Choice>();
  readonly #store: () => Store | undefined;
  #read = false;

  constructor(store: () => Store | undefined) {
    this.#store = store;
  }

  get(id: string, config: HostConfig): boolean | undefined {
    const choice = this.#choices.get(id);
    return choice?.configured === configured(config, id) ? choice.enabled : undefined;
  }

  async readOnce(): Promise<void> {
    if (!this.#read) await this.read();
  }

  /** Takes in what other hosts on the same store have chosen. */
  async read(): Promise<void> {
    const store = this.#store();
    if (!store) return;
    const records = await recordsById(store, PREFIX);
    this.#choices = new Map(records.map(([id, { value }]) => [id, value as Choice]));
    this.#read = true;
  }

  async set(id: string, enabled: boolean, config: HostConfig): Promise<void> {
    const value: Choice = { enabled, configured: configured(config, id) };
    await this.#store()?.commit([], [{ type: "put", key: PREFIX + id, value }]);
    this.#choices.set(id, value);
  }

  /** Forgets the choices that an edit has ended, so that undoing the edit does not revive them. */
  async dropOutdated(config: HostConfig): Promise<void> {
    const ids = [...this.#choices.keys()].filter((id) => this.get(id, config) === undefined);
    if (ids.length === 0) return;
    const writes = ids.map((id) => ({ type: "delete" as const, key: PREFIX + id }));
    await this.#store()?.commit([], writes);
    for (const id of ids) this.#choices.delete(id);
  }
}

function configured(config: HostConfig, id: string): boolean | null {
  return entryOf(config, id).enabled ?? null;
}
