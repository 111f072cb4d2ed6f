import type { Caller } from "@holdfast/registry-core";
import type { Metadata } from "../types/plugins.js";
import type { TempFile } from "./temp-space.js";

export type Loader = (signal: AbortSignal, caller: Caller | undefined) => Promise<TempFile>;

/** The file that one run works on, which each step may replace. */
export class Content<M extends Metadata = Metadata> implements AsyncDisposable {
  metadata: Readonly<M>;
  isOriginal = true;
  readonly #released = new AbortController();
  readonly #source: TempFile | Loader;
  #file: Promise<TempFile> | undefined;
  #calls = 0;

  /** A loader runs when a step first asks for the bytes. */
  constructor(metadata: Readonly<M>, source: TempFile | Loader) {
    this.metadata = metadata;
    this.#source = source;
    if (typeof source !== "function") this.#file = Promise.resolve(source);
  }

  file(caller?: Caller): Promise<TempFile> {
    return (this.#file ??= (this.#source as Loader)(this.#released.signal, caller));
  }

  /** Call it inside `keptFor`, which removes the new file if the run is over by then. */
  async replace(file: TempFile, metadata: Readonly<M>): Promise<void> {
    const earlier = this.#file;
    this.#file = Promise.resolve(file);
    this.metadata = metadata;
    this.isOriginal = false;
    await removeWhenLoaded(earlier);
  }

  /** Delays removal until `call` settles, which a cancelled run does not wait for. */
  async keptFor<T>(call: () => Promise<T>): Promise<T> {
    this.#calls++;
    try {
      return await call();
    } finally {
      this.#calls--;
      await this.#removeIfUnused();
    }
  }

  release(): Promise<void> {
    this.#released.abort();
    return this.#removeIfUnused();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }

  async #removeIfUnused(): Promise<void> {
    if (this.#released.signal.aborted && this.#calls === 0) await removeWhenLoaded(this.#file);
  }
}

async function removeWhenLoaded(file: Promise<TempFile> | undefined): Promise<void> {
  // A load that failed has removed its own file.
  await (await file?.catch(() => undefined))?.remove();
}
