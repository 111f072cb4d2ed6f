import type { Json, MaybePromise } from "@holdfast/registry-core";

export type { Json };
export type Config = Record<string, Json>;
export type Kind = "path" | "storage" | "processor";
export type Stage = "upload" | "access" | "post_save";
/** What an instance does. */
export type Role = "path" | "storage" | Stage;
export type Params = Record<string, string | number | boolean>;
/** Whatever a storage needs to find a file again. It must hold no credential. */
export type Locator = string | Config | null;

/** Found from the content. Sizes follow EXIF orientation and describe one frame. */
export interface Metadata {
  mimeType: string | null;
  byteSize: number | null;
  /** `null` unless the host can decode the file as an image. */
  width: number | null;
  height: number | null;
  animated?: boolean;
  alpha?: boolean;
}

export interface ImageLimits {
  maxDimension: number;
  /** Of all frames together. */
  maxPixels: number;
}

/** Works until the call that it was given to ends. */
export interface FileInput {
  readonly metadata: Readonly<Metadata>;
  /** Each stream starts at byte 0. */
  openRead(): Promise<ReadableStream<Uint8Array>>;
  /**
   * A copy of the whole file: at the start of `room` if it fits there, else in a new buffer.
   * Missing on an output and in older hosts.
   */
  readAll?(room?: Uint8Array): Promise<Uint8Array>;
}

export interface Output extends FileInput {
  /** An opaque token, not a path. */
  readonly handle: string;
  /** Call it once, and await it before returning the output. */
  write(stream: ReadableStream<Uint8Array>): Promise<void>;
}

export interface OrganizationItem {
  readonly id: string;
  readonly name: string;
}

export interface FileOrganization {
  readonly tags: readonly OrganizationItem[];
  readonly collections: readonly OrganizationItem[];
}

/** A list that is left out is kept, and any other replaces the file's. */
export interface OrganizationUpdate {
  readonly tagIds?: readonly string[];
  readonly collectionIds?: readonly string[];
}

export interface OrganizationQuery {
  q?: string;
  /** From 1 to 100; 50 by default. */
  limit?: number;
  offset?: number;
}

export interface OrganizationPage {
  items: OrganizationItem[];
  total: number;
}

/** Every method rejects for a guest's file. */
export interface OrganizationReader {
  listTags(query?: OrganizationQuery): Promise<OrganizationPage>;
  listCollections(query?: OrganizationQuery): Promise<OrganizationPage>;
}

/** Ensuring an item does not attach it: return its id in the result's `organization`. */
export interface OrganizationWriter extends OrganizationReader {
  ensureTag(item: { name: string }): Promise<OrganizationItem>;
  ensureCollection(item: { name: string }): Promise<OrganizationItem>;
}

/** A copy that belongs to one call. */
export interface FileContext {
  readonly id: string;
  /** Unix milliseconds. */
  readonly createdAt: number;
  readonly origin: { readonly kind: "upload" | "import"; readonly userId: string | null };
  /** `null` for a guest's file. */
  readonly ownerId: string | null;
  readonly organization: FileOrganization;
}

/** Belongs to one call: never keep it on the instance. */
export interface Context {
  readonly signal: AbortSignal;
  readonly requestId: string;
  readonly log: (event: string) => void;
}

export interface PipelineDataReader {
  get(namespace: string): Json | undefined;
}

/** Shared by the steps of one run. */
export interface PipelineData extends PipelineDataReader {
  set(namespace: string, value: Json): void;
}

export interface CheckContext extends Context {
  readonly data: PipelineDataReader;
}

export interface PipelineContext extends Context {
  readonly data: PipelineData;
}

export interface UploadCheckContext extends CheckContext {
  readonly organization: OrganizationReader;
}

export interface UploadProcessContext extends PipelineContext {
  readonly organization: OrganizationWriter;
}

export type PostSaveContext = UploadProcessContext;

export interface Runtime {
  /** Runs once, after the instance's last call and stream. */
  dispose?(): MaybePromise<void>;
}

export interface PathInput {
  readonly record: FileContext;
  readonly metadata: Readonly<Metadata>;
  readonly originalName?: string;
}

export interface PathResult {
  logicalKey: string;
  /** `logicalKey` by default. */
  storageKey?: string;
}

export interface PathPlugin extends Runtime {
  generate(input: PathInput, context: Context): Promise<PathResult>;
}

export interface WriteInput {
  /** The same in each retry. */
  readonly operationId: string;
  readonly fileId: string;
  readonly storageKey: string;
  readonly file: FileInput;
}

export interface ReadInput {
  readonly storageKey: string;
  readonly locator: Locator;
  /** `stream` forbids a redirect. */
  readonly mode: "auto" | "stream";
}

export type ReadResult =
  | { type: "stream"; stream: ReadableStream<Uint8Array>; mimeType?: string; byteSize?: number }
  | { type: "redirect"; url: string; expiresAt?: number };

export interface DeleteInput {
  readonly operationId: string;
  readonly storageKey: string;
  /** `null` also when the host cleans up after a write that never answered. */
  readonly locator: Locator;
}

export interface ListInput {
  readonly scope?: string;
  readonly cursor?: string;
  readonly limit: number;
}

export interface ListedFile {
  storageKey: string;
  locator?: Locator;
  byteSize?: number;
  mimeType?: string;
}

export interface ListResult {
  items: ListedFile[];
  nextCursor: string | null;
}

export interface StoragePlugin extends Runtime {
  write(input: WriteInput, context: Context): Promise<{ locator?: Locator }>;
  read(input: ReadInput, context: Context): Promise<ReadResult>;
  delete(input: DeleteInput, context: Context): Promise<void>;
  /** Needed only to import files. */
  listFiles?(input: ListInput, context: Context): Promise<ListResult>;
}

export type CheckResult =
  | { status: "applicable" }
  | { status: "noop" }
  | { status: "unsupported"; reason?: string };

export interface UploadCheckInput {
  readonly record: FileContext;
  readonly file: FileInput;
  readonly params: Params;
  readonly limits: ImageLimits;
}

export interface UploadProcessInput extends UploadCheckInput {
  readonly createOutput: () => Promise<Output>;
}

export type UploadResult =
  | { status: "pass"; organization?: OrganizationUpdate }
  | { status: "replace"; output: Output; organization?: OrganizationUpdate }
  | { status: "reject"; reason: string };

export interface UploadPlugin extends Runtime {
  check(input: UploadCheckInput, context: UploadCheckContext): Promise<CheckResult>;
  process(input: UploadProcessInput, context: UploadProcessContext): Promise<UploadResult>;
}

export interface AccessCheckInput {
  readonly metadata: Readonly<Metadata>;
  readonly params: Params;
  readonly limits: ImageLimits;
  /** The first call of a request loads the original from its storage. */
  readonly getFile: () => Promise<FileInput>;
}

export interface AccessProcessInput extends AccessCheckInput {
  readonly createOutput: () => Promise<Output>;
}

export type AccessResult =
  | { status: "pass" }
  | { status: "replace"; output: Output }
  | { status: "reject"; reason: string };

export interface AccessPlugin extends Runtime {
  check(input: AccessCheckInput, context: CheckContext): Promise<CheckResult>;
  process(input: AccessProcessInput, context: PipelineContext): Promise<AccessResult>;
  /** `false` makes the host run the access steps for every request. */
  cacheable?: boolean;
}

export type Disposition = "pass" | "block" | "delete";

export interface DispositionUpdate {
  readonly value: Disposition;
  /** `escalate`, the default, never lowers the disposition. */
  readonly mode?: "escalate" | "replace";
}

export interface PostSaveResult {
  readonly disposition?: DispositionUpdate;
  readonly organization?: OrganizationUpdate;
  /** Kept with the file, and shown to its owner. */
  readonly details?: Config;
}

export interface PostSaveStepResult extends PostSaveResult {
  readonly disposition?: Required<DispositionUpdate>;
  readonly stepId: string;
  readonly pluginId: string;
  readonly pluginVersion: string;
  /** Unix milliseconds. */
  readonly completedAt: number;
}

export interface PostSaveInput {
  /** The same in each retry of this step. */
  readonly operationId: string;
  readonly record: FileContext;
  readonly file: FileInput;
  readonly publicPath: string;
  /** Only a path, if the host has no public URL. */
  readonly url: string;
  readonly currentDisposition: Disposition;
  /** Of this attempt. */
  readonly previousResults: readonly PostSaveStepResult[];
}

export interface PostSavePlugin extends Runtime {
  execute(input: PostSaveInput, context: PostSaveContext): Promise<PostSaveResult>;
}

export interface Runtimes {
  path: PathPlugin;
  storage: StoragePlugin;
  upload: UploadPlugin;
  access: AccessPlugin;
  post_save: PostSavePlugin;
}

/** @ts-ignore An optional peer: without it, this is `any`. */
type Sharp = typeof import("sharp").default;

export interface InstanceServices {
  readonly images: { readonly sharp: Sharp };
  readonly log: (event: string) => void;
  readonly readSecrets: () => Promise<{ value: Config; version: number }>;
  readonly updateSecrets: (value: Config, expectedVersion: number) => Promise<void>;
  readonly readState: () => Promise<{ value: Config; version: number }>;
  readonly updateState: (value: Config, expectedVersion: number) => Promise<void>;
}

export interface Descriptor<R extends Runtime> {
  configSchemaVersion: number;
  /** Without one, only `{}` is valid. */
  configSchema?: object;
  createInstance(input: {
    id: string;
    config: Readonly<Config>;
    services: InstanceServices;
  }): Promise<R>;
  validateConfig?(config: Readonly<Config>): Promise<{ message: string; path?: string }[]>;
  migrateConfig?(input: {
    from: { pluginVersion: string; configSchemaVersion: number };
    apiVersion: 1;
    config: Config;
  }): Promise<Config>;
}

export interface StageDefinitions {
  upload?: Descriptor<UploadPlugin> & { paramsSchema?: object };
  access?: Descriptor<AccessPlugin> & { paramsSchema?: object };
  post_save?: Descriptor<PostSavePlugin>;
}

export interface DefinitionIdentity {
  id: string;
  version: string;
  apiVersion: 1;
  defaultLocale: string;
  nameKey: string;
  descriptionKey?: string;
  /** From locale to key to text. */
  messages: Record<string, Record<string, string>>;
}

export interface PathDefinition extends DefinitionIdentity, Descriptor<PathPlugin> {
  kind: "path";
}

export interface StorageDefinition extends DefinitionIdentity, Descriptor<StoragePlugin> {
  kind: "storage";
  /** A JSON Pointer to an immutable string field, which is resolved against the data directory. */
  localDirectory?: { configPath: string };
}

export interface ProcessorDefinition extends DefinitionIdentity {
  kind: "processor";
  stages: StageDefinitions;
}

export type Definition<K extends Kind = Kind> = Extract<
  PathDefinition | StorageDefinition | ProcessorDefinition,
  { kind: K }
>;
