import type { Json } from "@holdfast/registry-core";

/** Belongs to one call. Never keep it on the instance, which many calls share. */
export interface Context {
  /** Aborts when the call is cancelled. Hand it to network and stream operations. */
  readonly signal: AbortSignal;
  readonly requestId: string;
  log(event: string): void;
}

export interface PipelineDataReader {
  /** Gives a copy. */
  get(namespace: string): Json | undefined;
}

/** What the steps of one run share: 256 KiB in all. */
export interface PipelineData extends PipelineDataReader {
  /** Replaces the namespace's value with a snapshot of `value`. */
  set(namespace: string, value: Json): void;
}

export interface CheckContext extends Context {
  readonly data: PipelineDataReader;
}

export interface PipelineContext extends Context {
  readonly data: PipelineData;
}

/** The per-request values that one step receives. */
export type Params = Record<string, string | number | boolean>;
