import type {
  Disposition,
  FileContext,
  FileOrganization,
  ListedFile,
  ListInput,
  Locator,
  Metadata,
  OrganizationWriter,
  Params,
  PathInput,
  PathResult,
  PostSaveStepResult,
  ReadResult,
} from "../types/plugins.js";

/** Who asks. One request passes the same value to each call that it makes. */
export interface Request {
  readonly requestId: string;
  readonly signal?: AbortSignal | undefined;
}

/** Content in a temporary file. Disposal removes it, once no plugin call is using it. */
export interface HeldFile extends AsyncDisposable {
  /** Of the content that it has now: `runUpload` may replace that. */
  readonly metadata: Readonly<Metadata> & { readonly byteSize: number };
  /** Harmless to repeat, and never rejects. */
  release(): Promise<void>;
}

/** Where a file's bytes are. */
export interface StoredFile {
  /** The id of the storage instance. */
  readonly instance: string;
  readonly storageKey: string;
  readonly locator: Locator;
}

export interface PlannedStep {
  readonly id: string;
  readonly instance: string;
  /** Only those that are declared, enabled and supplied. */
  readonly params?: Params | undefined;
  readonly onNotApplicable?: "skip" | "fail" | undefined;
}

/** The tags and collections of one file's owner. */
export interface OwnerOrganization {
  /** The engine gives each call its own view of this, which closes with the call. */
  readonly service: OrganizationWriter;
  /**
   * Checks the `organization` of a result, and gives the lists that it sets, sorted by id.
   * It stores nothing, and throws `INVALID_INPUT` or `FORBIDDEN`.
   */
  resolve(update: unknown): Promise<Partial<FileOrganization>>;
}

export interface UploadRun {
  readonly file: HeldFile;
  readonly record: FileContext;
  readonly steps: readonly PlannedStep[];
  readonly organization: OwnerOrganization;
}

export interface AccessRun {
  readonly stored: StoredFile;
  readonly metadata: Readonly<Metadata>;
  readonly steps: readonly PlannedStep[];
  readonly mode: "auto" | "stream";
}

export type Accessed =
  /** Read the stream to its end, cancel it, or abort the request. */
  | { type: "stream"; stream: ReadableStream<Uint8Array>; metadata: Metadata; original: boolean }
  | { type: "redirect"; url: string; expiresAt?: number };

export interface PostSaveRun {
  readonly stored: StoredFile;
  readonly metadata: Readonly<Metadata>;
  readonly record: FileContext;
  readonly publicPath: string;
  readonly url: string;
  readonly steps: readonly (PlannedStep & { readonly operationId: string })[];
  readonly organization: OwnerOrganization;
}

export interface PostSaveOutcome {
  /** Those that were accepted, with secrets masked. */
  results: PostSaveStepResult[];
  disposition: Disposition;
  /** Only the lists that a step set. */
  organization: Partial<FileOrganization>;
  /** What ended the attempt early. `retryable` judges the error alone, not the disposition. */
  failure?: { stepId: string; code: string; message: string; retryable: boolean };
}

/** Everything that calls a file plugin. */
export interface Engine {
  /** Saves and detects content. An error of `content` itself is passed on unchanged. */
  receive(content: AsyncIterable<Uint8Array>, request: Request): Promise<HeldFile>;
  /** As `receive`, from a storage. */
  fetch(stored: StoredFile, request: Request): Promise<HeldFile>;
  /** Leaves the last step's content in `run.file`, and gives the file's organization. */
  runUpload(run: UploadRun, request: Request): Promise<FileOrganization>;
  generate(instance: string, input: PathInput, request: Request): Promise<Required<PathResult>>;
  /** Settles only when the plugin's call has, even if cancelled, so a clean-up cannot overtake it. */
  write(
    instance: string,
    input: { operationId: string; fileId: string; storageKey: string; file: HeldFile },
    request: Request,
  ): Promise<Locator>;
  /** A stream holds its instance until it ends, errors or is cancelled. */
  read(stored: StoredFile, mode: "auto" | "stream", request: Request): Promise<ReadResult>;
  /** A file that is gone already counts as deleted. */
  delete(stored: StoredFile, operationId: string, request: Request): Promise<void>;
  /** Throws `UNSUPPORTED` if the storage cannot list. An item's key is not checked. */
  list(
    instance: string,
    input: ListInput,
    request: Request,
  ): Promise<{ items: (ListedFile & { locator: Locator })[]; nextCursor: string | null }>;
  runAccess(run: AccessRun, request: Request): Promise<Accessed>;
  /** `false` if the runtime of one of these access steps forbids caching. Runs no plugin method. */
  cacheable(steps: readonly PlannedStep[]): Promise<boolean>;
  /** One attempt. It never rejects. */
  runPostSave(run: PostSaveRun, request: Request): Promise<PostSaveOutcome>;
  /** Removes the temporary files that are left. */
  close(): Promise<void>;
}
