/** All that is kept of a `pull_request` payload. */
export type PullRequestEvent = {
  /** Its `X-GitHub-Delivery`, by which GitHub's own list of deliveries shows it. */
  deliveryId: string;
  action: "opened" | "reopened" | "synchronize" | "closed";
  repo: string;
  number: number;
  updatedAt: string;
  fromFork: boolean;
  receivedAt: string;
};

export type EventOutcome = {
  state: "queued" | "retrying" | "done" | "ignored" | "failed";
  /** What was done, or why nothing was. */
  message: string;
  /** That of the error, while retrying and after a failure. */
  code?: string;
};

export type WebhookEvent = PullRequestEvent & EventOutcome;
