import "./item-chips.js";
import type { FileView, PipelineView } from "@holdfast/file-pipeline/browser";
import { html, nothing } from "lit";
import { Ban, Copy, ExternalLink, Folder, Trash2 } from "lucide";
import { app } from "../../app.js";
import { CallError } from "../../gateway/protocol.js";
import { confirm } from "../../ui/confirm.js";
import { sizeOf, timeFromNow } from "../../ui/format.js";
import { icon } from "../../ui/icon.js";
import { Query } from "../../ui/query.js";
import { emptyState } from "../../ui/states.js";
import { hrefHere } from "../../ui/subpage.js";
import { attempt } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import { currentFilter } from "./gallery.js";
import { FILE_EVENTS, GROUPINGS } from "./groupings.js";
import { nameOf, preview } from "./preview.js";
import { processingCard } from "./processing.js";

const PREVIEW_WIDTH = 1280;

/** One file. It keeps its first `fileId`. */
class FileDetail extends View {
  static override properties = { fileId: { attribute: false } };
  declare fileId: string;

  readonly #file = new Query(this, () => readFile(this.fileId), FILE_EVENTS);
  readonly #pipeline = new Query(
    this,
    () => app.gateway.call<PipelineView>("files.pipeline.get"),
    FILE_EVENTS,
  );

  protected override render(): unknown {
    return this.#file.render((file) => {
      if (!file) return emptyState(Folder, "There is no such file", "It may have been deleted.");
      const hasSteps = !!this.#pipeline.value?.pipeline.postSave.length;
      const chips = GROUPINGS.map(
        (grouping) => html`<hf-item-chips .file=${file} .grouping=${grouping}></hf-item-chips>`,
      );
      return html`
        <div class="page-header">
          <h1 class="grow">${nameOf(file)}</h1>
          ${deleteButton(file)}
        </div>
        ${file.blocked ? blockedNotice() : nothing}
        <div class="file-columns">
          ${preview(file, PREVIEW_WIDTH, nameOf(file))}
          <div class="card file-facts">${address(file)}${facts(file)}${chips}</div>
          ${processingCard(file, hasSteps)}
        </div>
      `;
    });
  }
}

async function readFile(id: string): Promise<FileView | null> {
  try {
    return await app.gateway.call<FileView>("files.get", { id });
  } catch (error) {
    if (error instanceof CallError && error.details?.code === "NOT_FOUND") return null;
    throw error;
  }
}

function address(file: FileView): unknown {
  const { href } = new URL(file.url, location.origin);
  const select = ({ target }: Event): void => (target as HTMLInputElement).select();
  const copy = (): Promise<boolean> =>
    attempt(() => navigator.clipboard.writeText(href), "Copied the URL.");
  // A page on plain HTTP has no clipboard.
  return html`
    <div class="field">
      <label for="file-url">Public URL</label>
      <div class="row">
        <input id="file-url" class="grow" readonly .value=${href} @focus=${select} />
        <button
          class="icon-only"
          aria-label="Copy the URL"
          title="Copy"
          ?hidden=${!navigator.clipboard}
          @click=${copy}
        >
          ${icon(Copy)}
        </button>
        <a
          class="button icon-only"
          href=${href}
          target="_blank"
          rel="noreferrer"
          aria-label="Open in a new tab"
          title="Open"
          ?hidden=${file.blocked}
        >
          ${icon(ExternalLink)}
        </a>
      </div>
    </div>
  `;
}

function facts({ id, metadata, origin, createdAt, storage }: FileView): unknown {
  const { mimeType, byteSize, width, height, animated, alpha } = metadata;
  const traits = [mimeType ?? "Unknown", animated && "animated", alpha && "transparent"];
  const all: [string, unknown][] = [
    ["Type", traits.filter(Boolean).join(", ")],
    ["Size", byteSize !== null && sizeOf(byteSize)],
    ["Pixels", width !== null && `${width} × ${height}`],
    [origin.kind === "import" ? "Imported" : "Uploaded", timeFromNow(createdAt)],
    ["Storage", storage],
    ["ID", id],
  ];
  const fact = ([name, value]: [string, unknown]): unknown =>
    html`<dt class="muted">${name}</dt>
      <dd>${value}</dd>`;
  return html`<dl>${all.filter(([, value]) => value).map(fact)}</dl>`;
}

function blockedNotice(): unknown {
  return html`
    <div class="notice danger">
      ${icon(Ban)}
      <p>A post-save step blocked this file. It is kept, but its URL does not serve it.</p>
    </div>
  `;
}

function deleteButton(file: FileView): unknown {
  if (!app.gateway.can("operator.write")) return nothing;
  const remove = async (): Promise<void> => {
    const loss = `"${nameOf(file)}" is removed from its storage, and its URL stops working.`;
    const isImported = file.origin.kind === "import";
    const text = isImported ? `${loss} It was imported, so this deletes the original.` : loss;
    const question = { title: "Delete this file?", text, action: "Delete", danger: true };
    if (!(await confirm(question))) return;
    const request = (): Promise<unknown> => app.gateway.call("files.delete", { id: file.id });
    if (await attempt(request, "Deleted the file.")) {
      app.router.go(hrefHere(currentFilter()), { replace: true });
    }
  };
  return html`<button class="danger" @click=${remove}>${icon(Trash2)}Delete</button>`;
}

customElements.define("hf-file-detail", FileDetail);
