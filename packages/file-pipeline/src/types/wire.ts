import type { Json } from "@holdfast/registry-core";

export interface NamedItem {
  id: string;
  name: string;
}

/** A tag or a collection. */
export interface ItemView extends NamedItem {
  description: string;
  fileCount: number;
}

export interface ItemPage {
  items: ItemView[];
  total: number;
}

export interface FileMetadata {
  mimeType: string | null;
  byteSize: number | null;
  width: number | null;
  height: number | null;
  animated?: boolean;
  alpha?: boolean;
}

/** What one post-save step returned. */
export interface StepResultView {
  stepId: string;
  pluginId: string;
  pluginVersion: string;
  completedAt: number;
  disposition?: { value: "pass" | "block" | "delete"; mode: "escalate" | "replace" };
  organization?: { tagIds?: string[]; collectionIds?: string[] };
  details?: { [key: string]: Json };
}

export interface Processing {
  /** `none`: the pipeline had no post-save step. `retrying`: it failed and will run again. */
  status: "none" | "pending" | "retrying" | "done" | "failed";
  /** Of the last attempt that ended; 0 before the first. */
  attempts: number;
  results: StepResultView[];
  error?: { code: string; message: string };
}

export interface FileView {
  id: string;
  /** `files.publicUrl` plus `publicPath`; only the path when no public URL is configured. */
  url: string;
  publicPath: string;
  originalName: string | null;
  createdAt: number;
  origin: { kind: "upload" | "import"; userId: string | null };
  /** `null` for a guest's file. */
  ownerId: string | null;
  metadata: FileMetadata;
  /** The id of the instance that has the bytes. */
  storage: string;
  tags: NamedItem[];
  collections: NamedItem[];
  /** A post-save step denied public access. */
  blocked: boolean;
  processing: Processing;
}

export interface FileQuery {
  /** At most one of the two. */
  tagId?: string | undefined;
  collectionId?: string | undefined;
  /** 1 to 100; 50 by default. */
  limit?: number | undefined;
  cursor?: string | undefined;
}

export interface FilePage {
  /** Newest first. */
  files: FileView[];
  cursor?: string;
}

export interface ItemQuery {
  q?: string | undefined;
  limit?: number | undefined;
  offset?: number | undefined;
}

/** An omitted list is kept, and any other replaces the file's. */
export interface Organizing {
  tagIds?: string[] | undefined;
  collectionIds?: string[] | undefined;
}

export interface PipelineStep {
  /** The instance's id by default. Needed to use one instance twice in a stage. */
  id?: string;
  instance: string;
  /** The request parameters that reach this step. */
  params?: string[];
  onNotApplicable?: "skip" | "fail";
}

export interface Pipeline {
  path: string;
  storage: string;
  upload: PipelineStep[];
  access: PipelineStep[];
  postSave: PipelineStep[];
}

export interface PipelineView {
  pipeline: Pipeline;
  source: "saved" | "config" | "default";
  /** For `files.pipeline.set`. 0 while nothing has been saved. */
  version: number;
}

export interface ImportQuery {
  /** The id of a storage instance that has `listFiles`. */
  storage: string;
  scope?: string | undefined;
  cursor?: string | undefined;
  /** 1 to 100; 50 by default. */
  limit?: number | undefined;
}

export interface ImportPage {
  imported: FileView[];
  /** How many of this page already had a record. */
  known: number;
  skipped: { storageKey: string; code: string; message: string }[];
  /** Absent after the last page. */
  cursor?: string;
}

/** Only `operator.admin` may name an owner other than its own. `null` stands for guests. */
export interface Owned {
  ownerId?: string | null;
}

type OneItem = Owned & { id: string };

interface ItemOperations {
  list: { params: Owned & ItemQuery; result: ItemPage };
  create: { params: Owned & { name: string; description?: string }; result: ItemView };
  rename: { params: OneItem & { name: string; description?: string }; result: ItemView };
  delete: { params: OneItem; result: { ok: true } };
}

export type FileOperations = {
  "files.list": { params: Owned & FileQuery; result: FilePage };
  "files.get": { params: OneItem; result: FileView };
  "files.delete": { params: OneItem; result: { ok: true } };
  "files.organize": { params: OneItem & Organizing; result: FileView };
  "files.retry": { params: OneItem; result: FileView };
  "files.import": { params: Owned & ImportQuery; result: ImportPage };
  "files.pipeline.get": { params: Record<string, never>; result: PipelineView };
  /** A `pipeline` of `null` goes back to the config's, or the default. */
  "files.pipeline.set": {
    params: { pipeline: Pipeline | null; expectedVersion: number };
    result: PipelineView;
  };
} & {
  [Verb in keyof ItemOperations as `files.${"tags" | "collections"}.${Verb}`]: ItemOperations[Verb];
};

/** `files.changed` has an empty payload, since every reader gets it: ask again for your own. */
export interface FileEvents {
  "files.changed": Record<string, never>;
}
