/** What a piece costs beside its bytes, so that a body sent a byte at a time is not free. */
const PIECE_OVERHEAD = 256;

export interface HeldBody {
  add(chunk: Buffer): void;
  /** `undefined` if the body had to make room. */
  bytes(): Buffer | undefined;
  release(): void;
}

interface Pieces {
  chunks: Buffer[];
  cost: number;
}

/**
 * Bounds the memory of bodies whose signature is not yet known. When it is full, the largest body
 * is dropped and not the newest, so large forgeries cannot keep GitHub's small payloads out.
 */
export class BodyPool {
  readonly #held = new Set<Pieces>();
  #room: number;

  constructor(maxBytes: number) {
    this.#room = maxBytes;
  }

  hold(): HeldBody {
    const body: Pieces = { chunks: [], cost: 0 };
    this.#held.add(body);
    return {
      add: (chunk) => this.#add(body, chunk),
      bytes: () => (this.#held.has(body) ? Buffer.concat(body.chunks) : undefined),
      release: () => this.#drop(body),
    };
  }

  #add(body: Pieces, chunk: Buffer): void {
    if (!this.#held.has(body)) return;
    const cost = chunk.length + PIECE_OVERHEAD;
    body.chunks.push(chunk);
    body.cost += cost;
    this.#room -= cost;
    while (this.#room < 0) this.#drop([...this.#held].reduce((a, b) => (b.cost > a.cost ? b : a)));
  }

  #drop(body: Pieces): void {
    if (!this.#held.delete(body)) return;
    this.#room += body.cost;
    body.chunks = [];
  }
}
