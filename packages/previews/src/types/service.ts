import type { PreviewSettings, YardSettings } from "../config.js";
import type { ForkProgress } from "../yards/types.js";
import type {
  CloseResult,
  ForgottenFork,
  MeterReading,
  NewWorkspaceKey,
  OpenInput,
  OpenResult,
  PreviewDetail,
  PreviewList,
  PreviewPlan,
  PreviewSummary,
  PullRequest,
  SweepInput,
  SweepResult,
  WorkspaceKey,
  Yard,
} from "./wire.js";

export interface InWorkspace {
  /** By default `"default"`. */
  workspace?: string | undefined;
}

export interface CloseOptions extends InWorkspace {
  /** When the pull request changed, in milliseconds. An event older than a known one is ignored. */
  eventAt?: number | undefined;
}

export interface PlanOptions extends InWorkspace {
  /** A path or connection URL in place of `sourceYardId`. Never take it from a remote caller. */
  source?: string | undefined;
  /** What the config would say of that `source`, such as its `forkServer`. */
  sourceSettings?: Omit<YardSettings, "source" | "workspace"> | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: ForkProgress) => void) | undefined;
}

export interface OpenOptions extends PlanOptions, CloseOptions {}

/** Every `input` is checked, so a request's body can be passed as it came. Options are trusted. */
export interface PreviewsService {
  /** Rejects with `PREVIEW_CLOSED` if a close discards the build, and `EVENT_STALE` if it is late. */
  open(input: OpenInput, options?: OpenOptions): Promise<OpenResult>;
  /** What `open` would fork. It makes and stores nothing. */
  plan(input: OpenInput, options?: PlanOptions): Promise<PreviewPlan>;
  close(input: PullRequest, options?: CloseOptions): Promise<CloseResult>;
  /** Without a workspace, it sweeps them all. */
  sweep(input?: SweepInput, options?: InWorkspace): Promise<SweepResult>;
  /** Gives up on a fork that sweeps fail to remove, after one more try. */
  forget(yardId: string): Promise<ForgottenFork>;
  /** The live preview with its `location`, or `PREVIEW_NOT_FOUND`. */
  get(input: PullRequest, options?: InWorkspace): Promise<PreviewDetail>;
  list(options?: InWorkspace): Promise<PreviewList>;
  status(options?: InWorkspace): Promise<PreviewSummary>;
  readonly yards: YardsService;
  readonly workspaces: WorkspacesService;
  /** As the config has them now, secrets included. */
  settings(): PreviewSettings;
  /** Serves the REST routes and the webhook, unless they are served already. */
  serve(): void;
  /** For a serving host: sweeps now and periodically, and works on webhook events. */
  start(): void;
}

export interface YardsService {
  /** The configured Yards, and then the live forks. */
  list(options?: InWorkspace): Promise<Yard[]>;
  /** Makes a Yard its workspace's primary. A fork is refused with `YARD_EPHEMERAL`. */
  promote(yardId: string, options?: InWorkspace): Promise<Yard>;
  usage(options?: InWorkspace): Promise<MeterReading>;
}

export interface WorkspacesService {
  /** `default`, those that the config's Yards name, and those that were created. */
  list(): Promise<string[]>;
  /** It does nothing if the workspace exists. */
  create(name: string): Promise<void>;
  createKey(options?: InWorkspace & { label?: string | undefined }): Promise<NewWorkspaceKey>;
  /** Without a workspace, the keys of all. */
  listKeys(options?: InWorkspace): Promise<WorkspaceKey[]>;
  /** Takes a key's `id`. */
  revokeKey(id: string): Promise<WorkspaceKey>;
  /** The workspace of an API key, or `undefined` if the key is unknown or revoked. */
  authenticate(key: string): Promise<string | undefined>;
}
