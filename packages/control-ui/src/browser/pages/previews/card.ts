import type { CloseResult, OpenResult, Preview, PreviewDetail } from "@holdfast/previews";
import { html, nothing } from "lit";
import { ClockPlus, Copy, Eye, EyeOff, Trash2 } from "lucide";
import { app } from "../../app.js";
import { confirm } from "../../ui/confirm.js";
import { timeFromNow } from "../../ui/format.js";
import { icon } from "../../ui/icon.js";
import { Query } from "../../ui/query.js";
import { attempt } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import type { PreviewsClient } from "./client.js";
import { tablesReport, warningsNotice } from "./report.js";
import "./time-left.js";

const LONGEST_TTL_HOURS = 336;

/** One live preview. It fires `changed` when the list is out of date. */
class PreviewCard extends View {
  static override properties = {
    preview: {},
    client: {},
    canExtend: {},
    location: { state: true },
  };

  declare preview: Preview;
  declare client: PreviewsClient;
  /** Extending is opening again, which takes a source that the config names. */
  declare canExtend: boolean;
  /** It may hold a password, so it is fetched only when it is asked for. */
  declare location: string | undefined;
  readonly #report = new Query(this, () => this.#lookUp("report"));

  protected override render(): unknown {
    const { key, expiresAt, sourceYardId, sampleRate, redacted, createdAt } = this.preview;
    const rate = sampleRate.toLocaleString("en", { style: "percent", maximumFractionDigits: 3 });
    const fact = (name: string, value: unknown): unknown => html`
      <div>
        <dt>${name}</dt>
        <dd>${value}</dd>
      </div>
    `;
    return html`
      <div class="heading">
        <div class="row">
          <h3>${key}</h3>
          <hf-time-left until=${expiresAt}></hf-time-left>
        </div>
        ${app.gateway.can("operator.write") ? this.#actions() : nothing}
      </div>
      <dl class="facts">
        ${fact("Source", sourceYardId)} ${fact("Sample", rate)}
        ${fact("Redacted", redacted.join(", ") || "nothing")}
        ${fact("Opened", timeFromNow(Date.parse(createdAt)))}
      </dl>
      ${this.location === undefined ? nothing : this.#locationRow(this.location)}
      ${this.#report.render(
        ({ warnings, tables }) => html`${warningsNotice(warnings)} ${tablesReport(key, tables)}`,
      )}
    `;
  }

  #actions(): unknown {
    const isShown = this.location !== undefined;
    return html`
      <div class="row actions" role="group" aria-label=${this.preview.key}>
        <button aria-expanded=${isShown} @click=${() => attempt(() => this.#toggleLocation())}>
          ${icon(isShown ? EyeOff : Eye)}Location
        </button>
        <button ?hidden=${!this.canExtend} @click=${() => this.#extend()}>
          ${icon(ClockPlus)}Add a day
        </button>
        <button @click=${() => this.#close()}>${icon(Trash2)}Close</button>
      </div>
    `;
  }

  #locationRow(location: string): unknown {
    const copy = (): unknown =>
      attempt(() => navigator.clipboard.writeText(location), "Copied the location.");
    // A page on plain HTTP has no clipboard.
    return html`
      <div class="location">
        <pre class="grow">${location}</pre>
        <button ?hidden=${!navigator.clipboard} @click=${copy}>${icon(Copy)}Copy</button>
      </div>
    `;
  }

  #lookUp(route: "report" | "get"): Promise<PreviewDetail> {
    const { repo, number } = this.preview;
    return this.client.get(route, { repo, number: String(number) });
  }

  async #toggleLocation(): Promise<void> {
    this.location = this.location === undefined ? (await this.#lookUp("get")).location : undefined;
  }

  async #extend(): Promise<void> {
    await attempt(async () => {
      // Looked up first, since opening a preview that has just been reaped would make a new one.
      const { repo, number, sourceYardId, sampleRate, redacted, hoursRemaining } =
        await this.#lookUp("report");
      if (hoursRemaining >= LONGEST_TTL_HOURS) throw new Error("14 days is the most time left.");
      const redact = redacted.length > 0 ? redacted : undefined;
      const ttlHours = hoursRemaining + 24;
      const input = { repo, number, sourceYardId, sampleRate, redact, ttlHours };
      await this.client.post<OpenResult>("open", input);
    }, `Extended ${this.preview.key}.`);
    this.dispatchEvent(new Event("changed"));
  }

  async #close(): Promise<void> {
    const { key, repo, number } = this.preview;
    const text =
      `The fork for ${key} is deleted with all that was written to it, and its connections are ` +
      "ended. The source stays as it is.";
    const question = { title: "Close this preview?", text, action: "Close preview", danger: true };
    if (!(await confirm(question))) return;
    await attempt(async () => {
      const { failed } = await this.client.post<CloseResult>("close", { repo, number });
      if (failed) throw new Error(`Closed ${key}, but its fork is left: ${failed.message}`);
    }, `Closed ${key}.`);
    this.dispatchEvent(new Event("changed"));
  }
}

customElements.define("hf-preview-card", PreviewCard);
