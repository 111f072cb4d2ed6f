import type { FileSettings } from "../config.js";
import type {
  FileMetadata,
  FilePage,
  FileQuery,
  FileView,
  ImportPage,
  ImportQuery,
  ItemPage,
  ItemQuery,
  ItemView,
  Organizing,
  Pipeline,
  PipelineView,
} from "./wire.js";

export interface UploadRequest extends Organizing {
  /** `null` for a guest, which `files.guestUploads` must allow. */
  ownerId: string | null;
  /** Who brought the content in. The owner by default. */
  userId?: string | null | undefined;
  originalName?: string | undefined;
  /** Read once, to its end or to the limit of bytes. */
  content: AsyncIterable<Uint8Array>;
  /** For the upload steps, as text. */
  params?: URLSearchParams | undefined;
  signal?: AbortSignal | undefined;
}

export type FileContent =
  /** Read the stream to its end or cancel it: until then it holds the plugins behind it. */
  | {
      type: "stream";
      stream: ReadableStream<Uint8Array>;
      metadata: FileMetadata;
      original: boolean;
    }
  | { type: "redirect"; url: string; expiresAt?: number | undefined };

/** A file as one set of access parameters would give it. No plugin has run yet. */
export interface PublicFile {
  readonly id: string;
  readonly originalName: string | null;
  readonly createdAt: number;
  /** Of the stored original. */
  readonly metadata: FileMetadata;
  /**
   * URL-safe text that differs whenever the content may: with the file, the parameters that reach
   * a step, the access steps, their settings and their plugins' code.
   */
  readonly revision: string;
  /** `false` if a step's runtime forbids caching: then `revision` promises nothing. */
  readonly cacheable: boolean;
  /** Mode `stream` never redirects. `auto` by default. */
  open(options?: {
    mode?: "auto" | "stream" | undefined;
    signal?: AbortSignal | undefined;
  }): Promise<FileContent>;
}

export interface ItemService {
  list(ownerId: string | null, query?: ItemQuery): Promise<ItemPage>;
  /** Gives the item that has this name already, unchanged, if there is one. */
  create(ownerId: string | null, item: { name: string; description?: string }): Promise<ItemView>;
  rename(
    ownerId: string | null,
    id: string,
    item: { name: string; description?: string },
  ): Promise<ItemView>;
  /** Its files stay. */
  delete(ownerId: string | null, id: string): Promise<void>;
}

/** Every method acts for the owner that it is given: to it, another's file is `NOT_FOUND`. */
export interface FileService {
  /** The live config, with defaults. `pathPrefix` stays as it was at start. */
  settings(): FileSettings;
  upload(request: UploadRequest): Promise<FileView>;
  /**
   * `publicPath` is as in a URL, prefix included. Throws `NOT_FOUND` for an unknown or deleted
   * file, `FORBIDDEN` for a blocked one, and `INVALID_PARAMS`.
   */
  find(publicPath: string, params?: URLSearchParams): Promise<PublicFile>;
  list(ownerId: string | null, query?: FileQuery): Promise<FilePage>;
  get(ownerId: string | null, id: string): Promise<FileView>;
  /** Access ends at once, and the bytes are removed in the background. */
  delete(ownerId: string | null, id: string): Promise<void>;
  organize(ownerId: string | null, id: string, lists: Organizing): Promise<FileView>;
  /** Runs the post-save steps again. */
  retry(ownerId: string | null, id: string): Promise<FileView>;
  /** Makes records for one page of a storage's files. The caller checks that an admin asks. */
  import(
    request: ImportQuery & {
      ownerId: string | null;
      userId: string | null;
      signal?: AbortSignal | undefined;
    },
  ): Promise<ImportPage>;
  readonly tags: ItemService;
  readonly collections: ItemService;
  pipeline(): Promise<PipelineView>;
  setPipeline(pipeline: Pipeline | null, expectedVersion: number): Promise<PipelineView>;
  /** Takes the routes' paths on the gateway, if there is one. Harmless to repeat. */
  serve(): void;
  /** Starts post-save work, removals and recovery from a crash. Call it once plugins are loaded. */
  start(): void;
}
