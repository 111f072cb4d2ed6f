/** The largest document, which is held in memory whole. */
export const LARGEST_DOCUMENT: number = 64 * 2 ** 20;

export interface Entry {
  /** JSON. In an object of key to document it is the whole member, as `{"key":document}`. */
  readonly json: Buffer;
  /** Where it is, for messages. It tells nothing of the content. */
  readonly place: number;
  /** Only a file's name; any other key is in `json`. */
  readonly name?: string;
}

export interface DocumentKey {
  readonly text: string;
  /** The document's own member that holds it, if one does. */
  readonly member?: string;
}

/** An open source. It can be read many times, and fails if it changes in between. */
export interface Collection {
  readonly warnings: readonly string[];
  read(): AsyncIterable<readonly Entry[]>;
  /** Also checks the entry. Undefined for a document without a key. */
  keyOf(entry: Entry): DocumentKey | undefined;
  /** Writes a collection of the same form, for its owner alone. */
  write(path: string, batches: AsyncIterable<readonly Entry[]>): Promise<void>;
  close(): Promise<void>;
}
