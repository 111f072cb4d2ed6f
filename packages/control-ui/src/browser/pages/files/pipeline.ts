import "./pipeline.css";
import type { Pipeline, PipelineView } from "@holdfast/file-pipeline/browser";
import type { InstanceView } from "@holdfast/instance-services";
import { html, nothing } from "lit";
import { app } from "../../app.js";
import { confirm } from "../../ui/confirm.js";
import { Query } from "../../ui/query.js";
import { staleNotice } from "../../ui/stale-notice.js";
import { errorState } from "../../ui/states.js";
import { toast } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import { type Catalog, CATALOG_EVENTS, readCatalog } from "../instances/catalog.js";
import { FILE_EVENTS } from "./groupings.js";
import { instanceLabel, stepList } from "./steps.js";

const SOURCES = {
  saved: "This one was saved here, and applies in place of the config file's.",
  config: "This one is from the config file.",
  default: "This is the default one.",
} as const;

const STAGES = {
  upload: {
    role: "upload",
    heading: "Upload steps",
    help: "They may change or reject a file before it is stored.",
  },
  postSave: {
    role: "post_save",
    heading: "Post-save steps",
    help: "They run in the background, and may tag, block or delete the file.",
  },
  access: {
    role: "access",
    heading: "Access steps",
    help: "They change what a URL serves, and never the stored file.",
  },
} as const;

class PipelineEditor extends View {
  readonly #catalog = new Query(this, readCatalog, CATALOG_EVENTS);
  readonly #latest = new Query(
    this,
    () => app.gateway.call<PipelineView>("files.pipeline.get"),
    FILE_EVENTS,
  );
  /** The user's edits, with the version that they began from. */
  #draft: PipelineView | undefined;
  #isBusy = false;
  #failure: unknown;

  protected override render(): unknown {
    const source = this.#latest.value?.source;
    return html`
      <div>
        <h1>Pipeline</h1>
        <p class="muted">What every file goes through. ${source && SOURCES[source]}</p>
      </div>
      ${this.#latest.render((latest) => this.#catalog.render((all) => this.#form(latest, all)))}
    `;
  }

  #form(latest: PipelineView, catalog: Catalog): unknown {
    const view = this.#draft ?? latest;
    return html`
      ${this.#stage("upload", view, catalog)}
      <section class="card stack" aria-label="Saving">
        <div>
          <h2>Saving</h2>
          <p class="muted">For new files. Each older one stays in the storage that it is in.</p>
        </div>
        <div class="pair">
          ${this.#choice("path", view, catalog)}${this.#choice("storage", view, catalog)}
        </div>
      </section>
      ${this.#stage("postSave", view, catalog)} ${this.#stage("access", view, catalog)}
      ${app.gateway.can("operator.admin") ? this.#footer(view, latest) : nothing}
    `;
  }

  #stage(key: keyof typeof STAGES, view: PipelineView, catalog: Catalog): unknown {
    const { role, heading, help } = STAGES[key];
    const change = (steps: Pipeline[typeof key]): void => this.#edit(view, { [key]: steps });
    return html`
      <section class="card stack" aria-label=${heading}>
        <div>
          <h2>${heading}</h2>
          <p class="muted">${help}</p>
        </div>
        ${stepList({ role, heading, steps: view.pipeline[key], catalog, change })}
      </section>
    `;
  }

  #choice(role: "path" | "storage", view: PipelineView, { instances }: Catalog): unknown {
    const chosen = view.pipeline[role];
    const offered = instances.filter((it) => it.role === role || it.id === chosen);
    const choose = ({ target }: Event): void =>
      this.#edit(view, { [role]: (target as HTMLSelectElement).value });
    const option = (it: InstanceView): unknown => html`
      <option value=${it.id} .selected=${it.id === chosen}>${instanceLabel(it)}</option>
    `;
    const missing = html`<option value=${chosen} selected>${chosen} (missing)</option>`;
    return html`
      <label class="field">
        ${role === "path" ? "Path" : "Storage"}
        <select ?disabled=${!app.gateway.can("operator.admin")} @change=${choose}>
          ${offered.some(({ id }) => id === chosen) ? nothing : missing}${offered.map(option)}
        </select>
      </label>
    `;
  }

  #footer(view: PipelineView, latest: PipelineView): unknown {
    return html`
      <div class="stack footer" ?data-unsaved=${this.#draft !== undefined}>
        ${this.#outcome(view, latest)}${this.#buttons(view, latest)}
      </div>
    `;
  }

  #outcome({ pipeline, version }: PipelineView, latest: PipelineView): unknown {
    if (version !== latest.version && !this.#isBusy) {
      const overwrite = (): void => void this.#save(pipeline, latest.version);
      return staleNotice("The pipeline", this.#discard, overwrite);
    }
    return this.#failure ? errorState(this.#failure) : nothing;
  }

  #buttons({ pipeline, version }: PipelineView, latest: PipelineView): unknown {
    const save = (): unknown => this.#draft && this.#save(pipeline, version);
    return html`
      <div class="row">
        <button class="primary" aria-disabled=${!this.#draft || this.#isBusy} @click=${save}>
          ${this.#isBusy ? html`<span class="spinner"></span>` : nothing}Save
        </button>
        <button class="quiet" ?hidden=${!this.#draft} @click=${this.#discard}>Discard</button>
        <span class="grow"></span>
        <button ?hidden=${latest.source !== "saved"} @click=${() => this.#reset(latest)}>
          Reset
        </button>
      </div>
    `;
  }

  #edit(view: PipelineView, changes: Partial<Pipeline>): void {
    this.#draft = { ...view, pipeline: { ...view.pipeline, ...changes } };
    this.requestUpdate();
  }

  readonly #discard = (): void => {
    this.#draft = this.#failure = undefined;
    this.querySelector<HTMLElement>("button.primary")?.focus();
    this.requestUpdate();
  };

  async #reset({ version }: PipelineView): Promise<void> {
    const text = "What was saved here is deleted. The config file's applies again, or the default.";
    const question = { title: "Reset the pipeline?", text, action: "Reset", danger: true };
    if (await confirm(question)) await this.#save(null, version);
  }

  async #save(pipeline: Pipeline | null, expectedVersion: number): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#failure = undefined;
    this.requestUpdate();
    try {
      await app.gateway.call("files.pipeline.set", { pipeline, expectedVersion });
      await this.#latest.refresh();
      this.#discard();
      toast(pipeline ? "Saved the pipeline." : "Reset the pipeline.");
    } catch (error) {
      await this.#latest.refresh();
      this.#failure = error;
    }
    this.#isBusy = false;
    this.requestUpdate();
  }
}

customElements.define("hf-pipeline-editor", PipelineEditor);
