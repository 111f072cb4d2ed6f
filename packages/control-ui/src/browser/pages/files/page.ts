import "./detail.js";
import "./drop-zone.js";
import "./files.css";
import "./import.js";
import "./pipeline.js";
import { html, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { Import, Workflow } from "lucide";
import { app } from "../../app.js";
import { icon } from "../../ui/icon.js";
import { backLink, hrefHere, keepFocusIn } from "../../ui/subpage.js";
import { View } from "../../ui/view.js";
import { currentFilter, Gallery } from "./gallery.js";

const CLOCK_TICK_MS = 15_000;

/** The gallery; `?file=` is one file, and `?view=` the pipeline or the import. */
export default class FilesPage extends View {
  readonly #gallery = new Gallery(this);

  override connectedCallback(): void {
    super.connectedCallback();
    this.keep(keepFocusIn(this));
    this.keep(app.router.changed.on(() => this.#gallery.followAddress()));
    // "5 minutes ago" goes out of date by itself.
    const timer = setInterval(() => this.requestUpdate(), CLOCK_TICK_MS);
    this.keep(() => clearInterval(timer));
  }

  protected override render(): unknown {
    const part = partAt(app.router.route.query);
    const back = backLink("Files", hrefHere(currentFilter()));
    return html`<div class="page">${part ? [back, part] : this.#overview()}</div>`;
  }

  #overview(): unknown {
    const importLink = html`
      <a class="button" href=${hrefHere({ view: "import" })}>${icon(Import)}Import</a>
    `;
    return html`
      <div class="page-header">
        <div>
          <h1>Files</h1>
          <p class="muted">Your uploads. Anyone who has a file's URL can read it.</p>
        </div>
        <div class="row">
          ${app.gateway.can("operator.admin") ? importLink : nothing}
          <a class="button" href=${hrefHere({ view: "pipeline" })}>${icon(Workflow)}Pipeline</a>
        </div>
      </div>
      ${app.gateway.can("operator.write") ? html`<hf-drop-zone></hf-drop-zone>` : nothing}
      ${this.#gallery.render()}
    `;
  }
}

function partAt(query: URLSearchParams): unknown {
  const id = query.get("file");
  const view = query.get("view");
  if (id) return keyed(id, html`<hf-file-detail .fileId=${id}></hf-file-detail>`);
  if (view === "pipeline") return html`<hf-pipeline-editor></hf-pipeline-editor>`;
  if (view === "import" && app.gateway.can("operator.admin")) {
    return html`<hf-file-import></hf-file-import>`;
  }
  return undefined;
}

customElements.define("hf-files-page", FilesPage);
