/** Counts who in this process is reading each file, so that its removal can wait for them. */
export class Readers {
  readonly #counts = new Map<string, number>();

  /** Look the file up after this call: a removal that has begun is then seen. */
  enter(fileId: string): () => void {
    this.#add(fileId, 1);
    let left = false;
    return () => {
      if (!left) this.#add(fileId, -1);
      left = true;
    };
  }

  has(fileId: string): boolean {
    return this.#counts.has(fileId);
  }

  #add(fileId: string, change: number): void {
    const count = (this.#counts.get(fileId) ?? 0) + change;
    if (count === 0) this.#counts.delete(fileId);
    else this.#counts.set(fileId, count);
  }
}
