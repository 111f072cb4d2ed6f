import type { Preview, PreviewSummary, WebhookEvent } from "@holdfast/previews";
import { html, nothing, type TemplateResult } from "lit";
import { GitPullRequest } from "lucide";
import { timeFromNow } from "../../ui/format.js";
import { emptyState } from "../../ui/states.js";

const MOST_SHOWN = 8;
const A_YARD = `previews: {
  yards: { shop: { source: "shop.sqlite" } },
}`;
const EVENT_STATES: Record<WebhookEvent["state"], [label: string, tone: string]> = {
  queued: ["Queued", "info"],
  retrying: ["Retrying", "warn"],
  done: ["Done", "ok"],
  ignored: ["Ignored", ""],
  failed: ["Failed", "danger"],
};

export function summaryTiles(summary: PreviewSummary): TemplateResult {
  const tile = (name: string, value: unknown, kind = ""): unknown => html`
    <div class="card ${kind}">
      <dt>${name}</dt>
      <dd>${value}</dd>
    </div>
  `;
  return html`
    <dl class="summary">
      ${tile("Live", summary.live)} ${tile("Due in 24 hours", summary.expiringWithin24h)}
      ${tile("Reaped in 7 days", summary.reaped)}
      ${tile("Oldest live", summary.oldestLiveKey ?? "None", "key")}
    </dl>
  `;
}

export function noneLive({ hasYard }: { hasYard: boolean }): TemplateResult {
  if (hasYard) {
    const help = html`
      One is opened here, by GitHub's webhook or with <code>holdfast previews open</code>. It
      removes itself when its pull request closes or its time is up.
    `;
    return html`<div class="card">${emptyState(GitPullRequest, "No live previews", help)}</div>`;
  }
  const help =
    "A Yard is the SQLite file, PostgreSQL database or document collection that previews are " +
    "forked from. Name one in the config, and restart the host.";
  return html`
    <div class="card">
      ${emptyState(GitPullRequest, "No source Yard yet", help)}
      <pre class="example">${A_YARD}</pre>
    </div>
  `;
}

export function reapedSection(reaped: readonly Preview[]): unknown {
  const reapedMs = ({ reapedAt = "" }: Preview): number => Date.parse(reapedAt);
  const row = (preview: Preview): unknown => html`
    <li class="row">
      <h3>${preview.key}</h3>
      <span class="badge">${preview.reapReason === "expired" ? "Expired" : "Closed"}</span>
      <span class="muted small when">${timeFromNow(reapedMs(preview))}</span>
    </li>
  `;
  return history("Recently reaped", reaped.toSorted((a, b) => reapedMs(b) - reapedMs(a)).map(row));
}

export function eventsSection(events: readonly WebhookEvent[]): unknown {
  const row = ({ repo, number, action, state, message, receivedAt }: WebhookEvent): unknown => {
    const [label, tone] = EVENT_STATES[state];
    return html`
      <li>
        <div class="row">
          <h3>${repo}#${number}</h3>
          <span class="badge ${tone}">${label}</span>
          <span class="muted small when">${timeFromNow(Date.parse(receivedAt))}</span>
        </div>
        <p class="muted small"><code>${action}</code> ${message}</p>
      </li>
    `;
  };
  return history("Events from GitHub", events.map(row));
}

function history(title: string, rows: readonly unknown[]): unknown {
  if (rows.length === 0) return nothing;
  const earlier = rows.slice(MOST_SHOWN);
  return html`
    <section class="stack history" aria-label=${title}>
      <h2>${title}</h2>
      <div class="card flush">
        <ul class="list">
          ${rows.slice(0, MOST_SHOWN)}
        </ul>
        <details ?hidden=${earlier.length === 0}>
          <summary>${earlier.length} earlier</summary>
          <ul class="list">
            ${earlier}
          </ul>
        </details>
      </div>
    </section>
  `;
}
