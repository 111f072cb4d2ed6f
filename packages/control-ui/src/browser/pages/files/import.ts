import "./pipeline.css";
import type { ImportPage, ImportQuery } from "@holdfast/file-pipeline/browser";
import { html, nothing } from "lit";
import { Import } from "lucide";
import { app } from "../../app.js";
import { countOf } from "../../ui/format.js";
import { Query } from "../../ui/query.js";
import { emptyState, errorState } from "../../ui/states.js";
import { View } from "../../ui/view.js";
import { type Catalog, CATALOG_EVENTS, readCatalog } from "../instances/catalog.js";
import { instanceLabel } from "./steps.js";

const MOST_SKIPS_SHOWN = 100;

interface Run {
  state: "running" | "stopping" | "stopped" | "done";
  imported: number;
  known: number;
  skipped: number;
  firstSkips: ImportPage["skipped"];
  failure?: unknown;
}

/** Imports a storage page by page, for as long as it is shown. */
class FileImport extends View {
  readonly #catalog = new Query(this, readCatalog, CATALOG_EVENTS);
  #run: Run | undefined;

  get #isBusy(): boolean {
    return this.#run?.state === "running" || this.#run?.state === "stopping";
  }

  protected override render(): unknown {
    return html`
      <div>
        <h1>Import from a storage</h1>
        <p class="muted">
          Each file that is found becomes yours, and gets a public URL. Nothing is copied, so
          deleting one here deletes it there.
        </p>
      </div>
      ${this.#catalog.render((catalog) => this.#form(catalog))}
      ${this.#run ? report(this.#run) : nothing}
    `;
  }

  #form({ instances }: Catalog): unknown {
    const storages = instances.filter(({ role }) => role === "storage");
    if (storages.length === 0) {
      return emptyState(Import, "There is no storage", "Add one on the Instances page.");
    }
    return html`
      <form class="card stack" @submit=${this.#start}>
        <div class="pair">
          <label class="field">
            Storage
            <select name="storage">
              ${storages.map((it) => html`<option value=${it.id}>${instanceLabel(it)}</option>`)}
            </select>
          </label>
          <label class="field">
            Folder or prefix
            <input name="scope" placeholder="Everything" autocapitalize="off" spellcheck="false" />
          </label>
        </div>
        <div class="row">
          <button class="primary" aria-disabled=${this.#isBusy}>
            ${this.#isBusy ? html`<span class="spinner"></span>` : nothing}Import
          </button>
          <button type="button" ?hidden=${!this.#isBusy} @click=${this.#stop}>Stop</button>
        </div>
      </form>
    `;
  }

  readonly #start = (event: SubmitEvent): void => {
    event.preventDefault();
    if (this.#isBusy) return;
    const fields = new FormData(event.target as HTMLFormElement);
    const scope = (fields.get("scope") as string).trim() || undefined;
    void this.#importAll({ storage: fields.get("storage") as string, scope });
  };

  readonly #stop = (): void => {
    if (this.#run?.state === "running") this.#run.state = "stopping";
  };

  async #importAll(query: ImportQuery): Promise<void> {
    const run: Run = { state: "running", imported: 0, known: 0, skipped: 0, firstSkips: [] };
    this.#run = run;
    let cursor: string | undefined;
    try {
      while (run.state === "running" && this.isConnected) {
        this.requestUpdate();
        const page = await app.gateway.call<ImportPage>("files.import", { ...query, cursor });
        run.imported += page.imported.length;
        run.known += page.known;
        run.skipped += page.skipped.length;
        run.firstSkips = [...run.firstSkips, ...page.skipped].slice(0, MOST_SKIPS_SHOWN);
        cursor = page.cursor;
        if (cursor === undefined) run.state = "done";
      }
    } catch (error) {
      run.failure = error;
    }
    if (run.state !== "done") run.state = "stopped";
    this.requestUpdate();
  }
}

function report({ state, imported, known, skipped, firstSkips, failure }: Run): unknown {
  const heading = {
    running: "Importing…",
    stopping: "Importing…",
    stopped: "Stopped",
    done: "Done",
  };
  const skip = ({ storageKey, message }: Run["firstSkips"][number]): unknown =>
    html`<li><code>${storageKey}</code> ${message}</li>`;
  return html`
    <section class="card stack" aria-label="Result">
      <div role="status">
        <h2>${heading[state]}</h2>
        <p>${countOf(imported, "file")} imported, ${known} known already, ${skipped} skipped.</p>
      </div>
      ${failure ? errorState(failure) : nothing}
      <ul class="skips" ?hidden=${skipped === 0}>
        ${firstSkips.map(skip)}
      </ul>
    </section>
  `;
}

customElements.define("hf-file-import", FileImport);
