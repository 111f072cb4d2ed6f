import type { Writable } from "node:stream";

interface Source {
  pause(): unknown;
  resume(): unknown;
}

/** Passes output to a sink, and pauses its source while the sink is full. */
export class Relay {
  /** How many chunks have passed. */
  count = 0;
  isPaused = false;
  readonly #source: Source;
  readonly #sink: Writable | undefined;
  #whenFull: "pause" | "write" | "drop" = "pause";

  constructor(source: Source, sink: Writable | undefined) {
    this.#source = source;
    this.#sink = sink;
  }

  write(chunk: Buffer): void {
    this.count++;
    const sink = this.#sink;
    if (!sink?.writable) return;
    if (this.#whenFull === "drop" && sink.writableNeedDrain) return;
    if (sink.write(chunk) || this.#whenFull !== "pause") return;
    this.#source.pause();
    if (!this.isPaused) sink.once("drain", this.#resume);
    this.isPaused = true;
  }

  /** The rest of a command that is being stopped is dropped rather than heaped up. */
  stopWaiting(): void {
    this.#readOn("drop");
  }

  /** Gives the sink the rest, however full it is. */
  flush(): void {
    this.#readOn("write");
  }

  #readOn(whenFull: "write" | "drop"): void {
    this.#whenFull = whenFull;
    this.#sink?.off("drain", this.#resume);
    if (this.isPaused) this.#resume();
  }

  readonly #resume = (): void => {
    this.isPaused = false;
    this.count++;
    this.#source.resume();
  };
}
