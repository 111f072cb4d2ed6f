import { DEFAULT_WORKSPACE, type PreviewSettings } from "../config.js";
import type { OpenInput, PullRequest } from "../types/wire.js";
import type { PullRequestEvent } from "./types.js";

export type EventPlan = { readonly workspace: string } & (
  | { readonly kind: "open"; readonly input: OpenInput }
  | { readonly kind: "close"; readonly input: PullRequest }
  | { readonly kind: "ignore"; readonly reason: string }
);

/** The payload names the pull request, and the config decides all else (PV-57). */
export function planFor(event: PullRequestEvent, { github }: PreviewSettings): EventPlan {
  const { repo, number } = event;
  const configured = github.repos.get(repo.toLowerCase());
  const workspace = configured?.workspace ?? DEFAULT_WORKSPACE;
  // Whatever the config says now, a preview may be left from before.
  if (event.action === "closed") return { kind: "close", workspace, input: { repo, number } };

  if (!configured) {
    return { kind: "ignore", workspace, reason: `${repo} is not in previews.github.repos.` };
  }
  const { sourceYardId, redact, sampleRate, ttlHours, allowForks } = configured;
  if (event.fromFork && !allowForks) {
    const reason = "It comes from a forked repository, and allowForks is not set.";
    return { kind: "ignore", workspace, reason };
  }
  const input = { repo, number, sourceYardId, redact, sampleRate, ttlHours };
  return { kind: "open", workspace, input };
}
