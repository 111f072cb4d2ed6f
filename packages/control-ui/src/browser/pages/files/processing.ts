import type { FileView, StepResultView } from "@holdfast/file-pipeline/browser";
import { html, nothing } from "lit";
import { RefreshCw } from "lucide";
import { app } from "../../app.js";
import { countOf, timeFromNow } from "../../ui/format.js";
import { icon } from "../../ui/icon.js";
import { errorState } from "../../ui/states.js";
import { attempt } from "../../ui/toasts.js";
import { processingBadge } from "./preview.js";

const VERDICTS = {
  pass: ["Pass", "ok"],
  block: ["Block", "danger"],
  delete: ["Delete", "danger"],
} as const;

/** What the post-save steps made of a file. `hasSteps` is whether the pipeline has any now. */
export function processingCard({ id, blocked, processing }: FileView, hasSteps: boolean): unknown {
  const { status, attempts, results, error } = processing;
  const isUnderWay = status === "pending" || status === "retrying";
  const hasRun = status !== "none";
  // Another run could lift a block, which is not for the owner to do.
  const isAllowed = app.gateway.can(blocked ? "operator.admin" : "operator.write");
  const mayRun = isAllowed && !isUnderWay && (hasSteps || hasRun);
  const run = (): Promise<boolean> => attempt(() => app.gateway.call("files.retry", { id }));
  const button = html`<button @click=${run}>
    ${icon(RefreshCw)}${hasRun ? "Run again" : "Run"}
  </button>`;
  return html`
    <section class="card stack" aria-label="Processing">
      <div class="row">
        <h2>Processing</h2>
        <p class="row grow" role="status">
          ${processingBadge(processing)}
          <span class="muted" ?hidden=${attempts < 2}>${countOf(attempts, "attempt")}</span>
        </p>
        ${mayRun ? button : nothing}
      </div>
      <p class="muted" ?hidden=${hasRun}>No post-save step has run on this file.</p>
      ${error ? errorState(`${error.message} (${error.code})`) : nothing} ${results.map(resultView)}
    </section>
  `;
}

function resultView(result: StepResultView): unknown {
  const { stepId, pluginId, pluginVersion, completedAt, disposition, details } = result;
  const verdict = disposition && VERDICTS[disposition.value];
  return html`
    <div class="result">
      <div class="row">
        <h3>${stepId}</h3>
        ${verdict ? html`<span class="badge ${verdict[1]}">${verdict[0]}</span>` : nothing}
        <span class="muted">${pluginId} ${pluginVersion} · ${timeFromNow(completedAt)}</span>
      </div>
      ${details ? html`<pre>${JSON.stringify(details, null, 2)}</pre>` : nothing}
    </div>
  `;
}
