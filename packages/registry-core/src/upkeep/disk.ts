import { randomBytes } from "node:crypto";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, resolve } from "node:path";
import type { Store } from "../ports/store.js";

/** Says, in a record, whose directory has the thing that the record describes. */
export type DiskMark = {
  id: string;
  /** For messages: the machine's name and the directory, as they were then. */
  host: string;
  dir: string;
};

/** Tells one host's directory from those of the others on its store, by a random id kept in it. */
export class LocalDisk {
  /** An embedded store has no hosts on other disks, so it needs no marks and heeds none. */
  readonly hasOthers: boolean;
  readonly #file: string;
  #id: string | undefined;

  constructor(store: Store, dir: string) {
    this.hasOthers = !store.sync;
    this.#file = idFileIn(dir);
  }

  /** Gives `undefined` until a first mark is made. */
  async id(): Promise<string | undefined> {
    if (!this.hasOthers) return undefined;
    return (this.#id ??= await readId(this.#file));
  }

  async mark(): Promise<DiskMark | undefined> {
    if (!this.hasOthers) return undefined;
    const id = (await this.id()) ?? (await this.#create());
    return { id, host: hostname(), dir: dirname(this.#file) };
  }

  async made(mark: DiskMark | undefined): Promise<boolean> {
    return !this.hasOthers || (mark !== undefined && mark.id === (await this.id()));
  }

  /** Also if it is another host's directory, at the same path here as there. */
  async reaches(mark: DiskMark): Promise<boolean> {
    if (await this.made(mark)) return true;
    return mark.id === (await readId(idFileIn(mark.dir)).catch(() => undefined));
  }

  /** A link appears whole, and fails if another process was first. */
  async #create(): Promise<string> {
    const id = randomBytes(8).toString("hex");
    const draft = `${this.#file}.${id}`;
    await mkdir(dirname(draft), { recursive: true, mode: 0o700 });
    try {
      await writeFile(draft, id, { flush: true });
      await link(draft, this.#file);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    } finally {
      await rm(draft, { force: true });
    }
    return (await this.id()) as string;
  }
}

function idFileIn(dir: string): string {
  return resolve(dir, "disk-id");
}

async function readId(file: string): Promise<string | undefined> {
  try {
    return (await readFile(file, "utf8")).trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
