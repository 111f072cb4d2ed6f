import type { Diagnostic } from "../diagnostics.js";
import type { Unsubscribe } from "../listeners.js";
import type { PluginInfo, RegistrationMode } from "../plugins/types.js";
import type { Entry, Slot } from "../slot.js";

export type GenerationState = "staging" | "active" | "retired" | "disposed";

/** Who ends a generation: its registry, its last hold, or nobody but the caller. */
export type Ownership = "managed" | "owned" | "raw";

/** The generations that one call needs. An entry, a view and a generation are each one. */
export interface Selection {
  readonly generations: readonly Generation[];
  /** A call's `publicLabel`, where only the selection can tell. */
  readonly publicLabel?: string | undefined;
}

/** Where a nested call comes from: the hold it runs under or, failing that, the calling plugin. */
export interface Caller {
  /** `service` inside a service's start or stop, `admitted` inside other running work. */
  readonly standing: "service" | "admitted" | "none";
}

/** One run of a plugin's `register`, with all that it registered. */
export interface Generation extends Selection, Caller {
  readonly id: number;
  readonly plugin: PluginInfo;
  /** The plugin's place in the load order. */
  readonly position: number;
  readonly state: GenerationState;
  /** Whether it serves or has served. Never true of a private load or of one that failed. */
  readonly published: boolean;
  readonly ownership: Ownership;
  readonly mode: RegistrationMode;
  readonly diagnostics: readonly Diagnostic[];
  /** Resolves after its last disposer, also if some failed. */
  readonly disposed: Promise<void>;
  /** Never parks. Throws `GENERATION_RETIRED` once the generation is retired. */
  hold(label: string, options?: HoldOptions): Hold;
  /** This generation's own entries, published or not. */
  entries<T>(slot: Slot<T>): Entry<T>[];
  /** What it registered in every slot, for showing to a person. */
  registrations(): Registration[];
  /** Holds `donor`, whose callbacks this generation uses, until its own disposers have finished. */
  adopt(donor: Generation): void;
  /** Resolves when no call is running. Another may have begun by the time the caller resumes. */
  drained(): Promise<void>;
  /** Calls back when the generation is retired, or at once if it already is. */
  onRetired(listener: () => void): Unsubscribe;
  /** Records and logs a diagnostic against this generation. */
  report(diagnostic: Diagnostic): void;
}

export interface Registration {
  /** The slot's name. */
  kind: string;
  /** What the slot's `describe` says of the entry, or else its key. */
  name: string | undefined;
}

export interface HoldOptions {
  /** For streams, sockets and tasks: the hold delays disposal, but a handover does not wait for it. */
  background?: boolean | undefined;
  /** Called when the hold has been released and its tracked work has settled. */
  onEnd?: (() => void) | undefined;
}

/** A labelled claim that keeps generations from being disposed. */
export interface Hold extends Selection, Caller, Disposable, AsyncDisposable {
  readonly label: string;
  /** Keeps the hold until `work` settles, and keeps a rejection of it from being unhandled. */
  track(work: PromiseLike<unknown>): void;
  /** A further hold on the same generations, even retired ones. */
  extend(label: string, options?: HoldOptions): Hold;
  /** Turns a call's hold into a background one, as when a response begins to stream. */
  moveToBackground(): void;
  /**
   * Harmless to repeat. If this starts a disposal, the result settles after it and rejects with a
   * `DisposalError` if it failed. Awaiting is optional: failures also become diagnostics.
   */
  release(): PromiseLike<void>;
}

/** A hold on one generation, together with that generation. */
export interface Lease extends Disposable, AsyncDisposable {
  readonly generation: Generation;
  readonly hold: Hold;
  release(): PromiseLike<void>;
}

export interface HoldInfo {
  pluginId: string;
  generation: number;
  label: string;
  ageMs: number;
  background: boolean;
}

export interface GenerationInfo {
  pluginId: string;
  generation: number;
  state: GenerationState;
  digest: string | undefined;
  holds: HoldInfo[];
}

export interface CleanupOptions {
  /** How long to wait in all. */
  graceMs?: number;
  /** Wait this long for each disposer instead, however many there are. */
  perDisposerMs?: number;
}

export interface CleanupReport {
  /** The holds and disposers that had not finished when the wait ended. */
  pending: { pluginId: string; label: string }[];
  failures: unknown[];
}
