import { randomUUID } from "node:crypto";
import {
  type Files,
  type Logger,
  messageOf,
  type Store,
  type StoredRecord,
} from "@holdfast/registry-core";
import { scanPages } from "@holdfast/registry-core/store-scan";
import { blobFile, looseFileKey, looseFilesDueAt } from "../ledger/layout.js";
import { Queues } from "../queues.js";
import { BATCH } from "../steps.js";

/** How long a write may take before its file counts as left by a crash. */
const WRITE_ALLOWANCE_MS = 60 * 60 * 1000;

export interface LooseFile {
  readonly file: string;
  /** The record that marks it as loose. The commit that gives it an entry deletes this. */
  readonly key: string;
  readonly version: number;
}

/**
 * The bytes of blobs. At every moment a file is named by an entry or by a loose-file record,
 * so a crash can neither lose one that is needed nor forget one that is not.
 */
export class BlobFiles {
  readonly #store: Store;
  readonly #files: Files;
  readonly #logger: Logger;
  readonly #sweeps = new Queues();

  constructor(store: Store, files: Files, logger: Logger) {
    this.#store = store;
    this.#files = files;
    this.#logger = logger;
  }

  /** Writes a file for `adopt` to give an entry. Unless it does, the next sweep deletes the file. */
  async write(bytes: Uint8Array, adopt: (loose: LooseFile) => Promise<boolean>): Promise<boolean> {
    const loose = await this.#reserve();
    let adopted = false;
    try {
      await this.#files.write(loose.file, bytes);
      adopted = await adopt(loose);
      return adopted;
    } finally {
      if (!adopted) await this.#tidy(() => this.#condemn(loose));
    }
  }

  /** Gives nothing if the file is gone, or is not of that size. */
  async read(file: string, size: number): Promise<Uint8Array | undefined> {
    const chunks = await this.#files.read(file);
    if (!chunks) return undefined;
    const bytes = new Uint8Array(size);
    let offset = 0;
    for await (const chunk of chunks) {
      if (offset + chunk.length > size) return undefined;
      bytes.set(chunk, offset);
      offset += chunk.length;
    }
    return offset === size ? bytes : undefined;
  }

  /** For a file that is known to have no entry. */
  delete(file: string): Promise<void> {
    return this.#tidy(() => this.#files.delete(file));
  }

  /** Deletes the loose files that are due, of any plugin. */
  sweep(): Promise<void> {
    return this.#sweeps.inTurn("sweep", () => this.#tidy(() => this.#deleteDue()));
  }

  async #reserve(): Promise<LooseFile> {
    const file = blobFile(randomUUID());
    const key = looseFileKey(file, Math.floor(await this.#store.now()) + WRITE_ALLOWANCE_MS);
    const result = await this.#store.commit([], [{ type: "put", key, value: file }]);
    // A commit without checks cannot conflict.
    return { file, key, version: (result as { version: number }).version };
  }

  /** Makes a loose file due at once and impossible to adopt, unless it has just been adopted. */
  async #condemn({ file, key, version }: LooseFile): Promise<boolean> {
    const dueNow = looseFileKey(file, 0);
    if (key === dueNow) return true;
    const { ok } = await this.#store.commit(
      [{ key, version }],
      [
        { type: "delete", key },
        { type: "put", key: dueNow, value: file },
      ],
    );
    return ok;
  }

  async #deleteDue(): Promise<void> {
    const due = looseFilesDueAt(await this.#store.now());
    for await (const records of scanPages(this.#store, { ...due, limit: BATCH })) {
      await this.#deleteBatch(records);
    }
  }

  async #deleteBatch(records: readonly StoredRecord[]): Promise<void> {
    const deleted: string[] = [];
    for (const { key, value, version } of records) {
      const file = value as string;
      // One file that cannot be deleted must not keep the others.
      await this.#tidy(async () => {
        if (!(await this.#condemn({ file, key, version }))) return;
        await this.#files.delete(file);
        deleted.push(file);
      });
    }
    if (deleted.length === 0) return;
    await this.#store.commit(
      [],
      deleted.map((file) => ({ type: "delete", key: looseFileKey(file, 0) })),
    );
  }

  /** Tidying never changes the outcome of a call. What it misses, a later sweep finds. */
  async #tidy(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#logger.warn(`Unused blob files could not be deleted yet: ${messageOf(error)}`);
    }
  }
}
