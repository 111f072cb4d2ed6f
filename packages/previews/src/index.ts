export {
  concealPreviewSecrets,
  DEFAULT_WORKSPACE,
  type PreviewSettings,
  type RepoSettings,
  type YardSettings,
} from "./config.js";
export { previewsContract, type PreviewsOptions } from "./contract.js";
export type {
  ColumnRedaction,
  ForkProgress,
  ForkSettings,
  Reference,
  TablePlan,
} from "./fork/types.js";
export type * from "./types/service.js";
export type * from "./types/wire.js";
export type { EventOutcome, PullRequestEvent, WebhookEvent } from "./webhook/types.js";
export type { YardAddress, YardKind } from "./yards/types.js";
