import { definePort, type Port } from "./port.js";

export interface NewMedia {
  readonly bytes: Uint8Array;
  /** Such as `mp3` or `.mp3`. */
  readonly extension: string;
  /** Only a hint: the saved name is safe and unique whatever this holds. */
  readonly name?: string | undefined;
  /** Awaited before anything is written, so that the caller can record what a kill would leave. */
  readonly beforeWrite?: ((id: string) => Promise<void>) | undefined;
}

export interface SavedMedia {
  /** `<folder>/<file name>`, safe in a URL as it is. */
  readonly id: string;
  /** Where other programs on this machine can read it. */
  readonly path: string;
  readonly size: number;
}

/** Speech, images and videos. Unlike `Files`, each has a real path with its extension. */
export interface Media {
  /** The directory that every `path` is in. */
  readonly root: string;
  /** The file appears whole and durable, or not at all. */
  save(folder: string, media: NewMedia): Promise<SavedMedia>;
  /**
   * Any text may be passed; what is not the id of a saved file gives `undefined`. Call it before
   * reading a `path` from earlier, since shared media is copied to this machine only on demand.
   */
  find(id: string): Promise<SavedMedia | undefined>;
  /** Whether there was such a file. */
  delete(id: string): Promise<boolean>;
  /** Like `find`, for a `path` that any replica gave out. Only shared media has this. */
  findByPath?(path: string): Promise<SavedMedia | undefined>;
  /** For backups, as are `read` and `put`. */
  list?(): AsyncIterable<Pick<SavedMedia, "id" | "size">>;
  read?(id: string): Promise<AsyncIterable<Uint8Array> | undefined>;
  /** Stores a file under the id that it had, in place of any that has the id now. */
  put?(id: string, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void>;
}

export const mediaPort: Port<Media> = definePort("media");
