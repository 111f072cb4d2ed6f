// What callers send and get, as JSON. The dashboard imports these too.
import type { TableReport } from "../yards/types.js";

export type { TableReport };

export interface PullRequest {
  /** Such as `acme/payments`. Letter case does not matter. */
  repo: string;
  number: number;
}

export interface OpenInput extends PullRequest {
  /** It may be left out in a workspace that has a primary Yard. */
  sourceYardId?: string | undefined;
  /** By default `["participantDids"]`. */
  redact?: readonly string[] | undefined;
  /** Above 0 and at most 1. By default 0.25. */
  sampleRate?: number | undefined;
  /** At most 336. Anything but a finite number above 0 means 72. */
  ttlHours?: number | undefined;
}

export type ReapReason = "closed" | "expired";

export interface Preview extends PullRequest {
  id: string;
  key: string;
  yardId: string;
  sourceYardId: string;
  state: "live" | "reaped";
  createdAt: string;
  expiresAt: string;
  reapedAt?: string;
  reapReason?: ReapReason;
  redacted: string[];
  sampleRate: number;
  hoursRemaining: number;
}

export interface PreviewDetail extends Preview {
  /** The fork's path, or its URL with its own password. */
  location: string;
  /** As they were when the fork was built. */
  tables: TableReport[];
  warnings: string[];
}

export interface OpenResult extends PreviewDetail {
  /** `false` if a live preview was refreshed instead. */
  created: boolean;
}

/** What a fork would hold. */
export interface PreviewPlan extends PullRequest {
  key: string;
  sourceYardId: string;
  redacted: string[];
  sampleRate: number;
  tables: TableReport[];
  warnings: string[];
}

export interface CloseResult {
  /** The preview that this call reaped. */
  reaped: Preview | null;
  /** A later event of the pull request is known, so nothing was done. */
  stale: boolean;
  /** The preview is reaped, but its fork is still there. Sweeps try again. */
  failed?: FailedTeardown;
}

export interface FailedTeardown {
  yardId: string;
  key: string;
  message: string;
}

export interface ForgottenFork {
  yardId: string;
  key: string;
  /** Its path, or the name of its database and login. */
  name: string;
  /** `false` if it may still exist, and is now yours to remove. */
  removed: boolean;
}

export interface PreviewSummary {
  live: number;
  reaped: number;
  expiringWithin24h: number;
  oldestLiveKey: string | null;
}

export interface PreviewList {
  /** Live ones first, and in each state the newest first. */
  previews: Preview[];
  summary: PreviewSummary;
}

export type PullRequestState = "open" | "closed" | "merged";

export interface SweepInput {
  /** By key, such as `acme/payments#482`. */
  states?: Readonly<Record<string, PullRequestState>> | undefined;
}

export interface SweepResult {
  reaped: Preview[];
  /** How many forks were removed, those of interrupted builds included. */
  removed: number;
  /** Forks that are still there. The next sweep tries again. */
  failed: FailedTeardown[];
}

export interface Yard {
  id: string;
  workspace: string;
  /** A preview's fork. */
  ephemeral: boolean;
  /** The source of the workspace's previews that name none. */
  primary: boolean;
}

export interface MeterReading {
  meter: "yards.instances";
  workspace: string;
  /** The Yards that there are now, forks included. */
  current: number;
  /** The Yards that the host has ever created. */
  created: number;
}

export interface WorkspaceKey {
  id: string;
  workspace: string;
  label: string;
  createdAt: string;
}

export interface NewWorkspaceKey extends WorkspaceKey {
  /** `av_workspace_...`. Only its hash is kept, so it cannot be shown again. */
  key: string;
}
