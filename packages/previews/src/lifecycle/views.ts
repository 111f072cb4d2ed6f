// Stored previews as callers see them. Nothing here can reach a password.
import type { Store } from "@holdfast/registry-core";
import type { Preview, PreviewList } from "../types/wire.js";
import { HOUR_MS } from "./input.js";
import { LIVE, REAPED } from "./keys.js";
import { type LivePreview, type ReapedPreview, valuesUnder } from "./records.js";

const iso = (time: number): string => new Date(time).toISOString();

export function viewOf(preview: LivePreview | ReapedPreview, now: number): Preview {
  const { id, repo, number, sampleRate, expiresAt, fork } = preview;
  const live: Preview = {
    id,
    key: fork.key,
    repo,
    number,
    yardId: fork.yardId,
    sourceYardId: fork.sourceYardId,
    state: "live",
    createdAt: iso(preview.createdAt),
    expiresAt: iso(expiresAt),
    redacted: [...preview.redacted],
    sampleRate,
    hoursRemaining: Math.max(0, Math.round((expiresAt - now) / (HOUR_MS / 10)) / 10),
  };
  if (!("reapedAt" in preview)) return live;
  const { reapedAt, reapReason } = preview;
  return { ...live, state: "reaped", hoursRemaining: 0, reapedAt: iso(reapedAt), reapReason };
}

export function livePreviewsOf(store: Store, workspace: string): Promise<LivePreview[]> {
  return valuesUnder(store, `${LIVE}${workspace}/`);
}

export async function listPreviews(store: Store, workspace: string): Promise<PreviewList> {
  // In this order, one that is reaped meanwhile is found twice instead of not at all.
  const found = await livePreviewsOf(store, workspace);
  const reaped = await valuesUnder<ReapedPreview>(store, `${REAPED}${workspace}/`);
  const reapedIds = new Set(reaped.map(({ id }) => id));
  const live = found.filter(({ id }) => !reapedIds.has(id));
  for (const previews of [live, reaped]) previews.sort((a, b) => b.createdAt - a.createdAt);

  const now = await store.now();
  return {
    previews: [...live, ...reaped].map((preview) => viewOf(preview, now)),
    summary: {
      live: live.length,
      reaped: reaped.length,
      expiringWithin24h: live.filter(({ expiresAt }) => expiresAt - now <= 24 * HOUR_MS).length,
      oldestLiveKey: live.at(-1)?.fork.key ?? null,
    },
  };
}
