import { type Log, messageOf, type Unsubscribe } from "@holdfast/registry-core";

interface Watcher {
  readonly prefix: string;
  readonly listener: (keys: readonly string[]) => void;
  /** The newest version when the watch began. */
  since: number;
}

/** The watchers of one connection to a store. */
export class Watchers {
  readonly #all = new Set<Watcher>();
  readonly #log: Log | undefined;

  constructor(log: Log | undefined) {
    this.#log = log;
  }

  get size(): number {
    return this.#all.size;
  }

  add(prefix: string, listener: Watcher["listener"], since: number): Unsubscribe {
    const watcher = { prefix, listener, since };
    this.#all.add(watcher);
    return () => void this.#all.delete(watcher);
  }

  tell(version: number, written: readonly string[]): void {
    for (const { prefix, listener, since } of this.#all) {
      const keys = written.filter((key) => key.startsWith(prefix));
      try {
        if (keys.length > 0 && version > since) listener([...new Set(keys)]);
      } catch (error) {
        this.#log?.("error", `A watcher of "${prefix}" in the store failed: ${messageOf(error)}`);
      }
    }
  }

  rewindTo(version: number): void {
    for (const watcher of this.#all) watcher.since = Math.min(watcher.since, version);
  }

  clear(): void {
    this.#all.clear();
  }
}
