import "./previews.css";
import type { Preview, PreviewList, WebhookEvent, Yard } from "@holdfast/previews";
import { html, nothing } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { Plus } from "lucide";
import { app } from "../../app.js";
import { icon } from "../../ui/icon.js";
import { Query } from "../../ui/query.js";
import { View } from "../../ui/view.js";
import "./card.js";
import { PreviewsClient } from "./client.js";
import "./open-form.js";
import { eventsSection, noneLive, reapedSection, summaryTiles } from "./sections.js";

/** The gateway has no events for previews, so the page asks. */
const POLL_MS = 5000;

interface Overview extends PreviewList {
  /** The one that read it, so that a button always acts on the workspace that is shown. */
  readonly client: PreviewsClient;
  readonly sources: Yard[];
  readonly events: WebhookEvent[];
}

export default class PreviewsPage extends View {
  static override properties = { isOpening: { state: true } };

  declare isOpening: boolean;
  #client = new PreviewsClient("default");
  readonly #overview = new Query(this, () => overviewOf(this.#client));
  readonly #workspaces = new Query(this, () =>
    this.#client.get<{ workspaces: string[] }>("workspaces"),
  );

  override connectedCallback(): void {
    super.connectedCallback();
    const timer = setInterval(() => document.hidden || this.#refresh(), POLL_MS);
    this.keep(() => clearInterval(timer));
  }

  protected override render(): unknown {
    return html`
      <div class="page">
        <div class="page-header">
          <div>
            <h1>Previews</h1>
            <p class="muted">A sampled, redacted fork of your data for each pull request.</p>
          </div>
          <div class="row">${this.#workspacePicker()} ${this.#openButton()}</div>
        </div>
        ${this.#overview.render((overview) => this.#content(overview))}
      </div>
    `;
  }

  #workspacePicker(): unknown {
    const workspaces = this.#workspaces.value?.workspaces ?? [];
    if (workspaces.length < 2) return nothing;
    const choose = ({ target }: Event): void => {
      this.#client = new PreviewsClient((target as HTMLSelectElement).value);
      this.isOpening = false;
      this.#refresh();
    };
    const option = (name: string): unknown =>
      html`<option ?selected=${name === this.#client.workspace}>${name}</option>`;
    return html`
      <label class="row muted">
        Workspace
        <select @change=${choose}>
          ${workspaces.map(option)}
        </select>
      </label>
    `;
  }

  #openButton(): unknown {
    if (!app.gateway.can("operator.write") || !this.#overview.value?.sources.length) return nothing;
    return html`
      <button
        class="open ${this.isOpening ? "" : "primary"}"
        aria-expanded=${this.isOpening === true}
        @click=${() => (this.isOpening = !this.isOpening)}
      >
        ${icon(Plus)}Open a preview
      </button>
    `;
  }

  #content(overview: Overview): unknown {
    const { previews, summary, sources, events } = overview;
    const live = previews.filter(({ state }) => state === "live");
    return html`
      ${previews.length > 0 ? summaryTiles(summary) : nothing}
      ${this.isOpening ? this.#form(overview) : nothing}
      ${live.length > 0 ? this.#liveSection(live, overview) : nothing}
      ${live.length === 0 && !this.isOpening ? noneLive({ hasYard: sources.length > 0 }) : nothing}
      ${reapedSection(previews.filter(({ state }) => state === "reaped"))} ${eventsSection(events)}
    `;
  }

  #form({ client, sources }: Overview): unknown {
    const done = (): void => {
      this.isOpening = false;
      this.querySelector<HTMLElement>("button.open")?.focus();
      this.#refresh();
    };
    return html`<hf-preview-form
      .client=${client}
      .yards=${sources}
      @done=${done}
    ></hf-preview-form>`;
  }

  #liveSection(live: readonly Preview[], { client, sources }: Overview): unknown {
    const card = (preview: Preview): unknown => html`
      <li>
        <hf-preview-card
          .preview=${preview}
          .client=${client}
          .canExtend=${sources.some(({ id }) => id === preview.sourceYardId)}
          @changed=${() => this.#refresh()}
        ></hf-preview-card>
      </li>
    `;
    return html`
      <section class="stack" aria-label="Live previews">
        <h2>Live</h2>
        <ul class="card flush list">
          ${repeat(live, ({ id }) => id, card)}
        </ul>
      </section>
    `;
  }

  #refresh(): void {
    void this.#overview.refresh();
  }
}

async function overviewOf(client: PreviewsClient): Promise<Overview> {
  const [list, { yards }, { events }] = await Promise.all([
    client.get<PreviewList>("list"),
    client.get<{ yards: Yard[] }>("yards"),
    client.get<{ events: WebhookEvent[] }>("events"),
  ]);
  return { ...list, client, events, sources: yards.filter(({ ephemeral }) => !ephemeral) };
}

customElements.define("hf-previews-page", PreviewsPage);
