import { html, nothing } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { Upload as UploadIcon, X } from "lucide";
import { countOf, sizeOf } from "../../ui/format.js";
import { icon } from "../../ui/icon.js";
import { toast } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import { type Upload, uploads } from "./uploads.js";

/** Takes files that are chosen, or dropped or pasted anywhere on the page, and shows how they fare. */
class DropZone extends View {
  #isDraggedOver = false;

  override connectedCallback(): void {
    super.connectedCallback();
    this.keep(uploads.changed.on(() => this.requestUpdate()));
    const listening = new AbortController();
    this.keep(() => listening.abort());
    const options = { signal: listening.signal };
    window.addEventListener("dragover", (event) => this.#dragOver(event), options);
    window.addEventListener("dragleave", () => this.#highlight(false), options);
    window.addEventListener("drop", (event) => this.#drop(event), options);
    window.addEventListener("paste", paste, options);
  }

  protected override render(): unknown {
    const choose = (): void => this.querySelector("input")?.click();
    return html`
      <div class="drop-zone" ?data-active=${this.#isDraggedOver}>
        <button class="primary" @click=${choose}>${icon(UploadIcon)}Choose files</button>
        <p class="muted">or drop or paste them anywhere on this page</p>
        <input type="file" multiple hidden @change=${addChosen} />
      </div>
      <div class="row" ?hidden=${uploads.all.length + uploads.stored === 0}>
        <p class="grow muted" role="status">${summary()}</p>
        <button class="quiet" ?hidden=${uploads.all.length < 2} @click=${() => uploads.clear()}>
          ${uploads.all.every(({ state }) => state === "failed") ? "Dismiss all" : "Cancel all"}
        </button>
      </div>
      <ul class="card flush list uploads" aria-label="Uploads" ?hidden=${uploads.all.length === 0}>
        ${repeat(uploads.all, (upload) => upload, uploadRow)}
      </ul>
    `;
  }

  #dragOver(event: DragEvent): void {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    this.#highlight(true);
  }

  #drop(event: DragEvent): void {
    this.#highlight(false);
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    const files: File[] = [];
    for (const item of event.dataTransfer.items) {
      const file = item.getAsFile();
      if (!file) continue;
      if (!item.webkitGetAsEntry()?.isDirectory) files.push(file);
      else toast(`"${file.name}" is a folder. Drop the files that are in it.`, "danger");
    }
    uploads.add(files);
  }

  #highlight(isOn: boolean): void {
    this.#isDraggedOver = isOn;
    this.requestUpdate();
  }
}

function addChosen({ target }: Event): void {
  const input = target as HTMLInputElement;
  uploads.add(input.files ?? []);
  // Otherwise choosing the same file again would be no change.
  input.value = "";
}

function paste(event: ClipboardEvent): void {
  if (!event.clipboardData?.files.length) return;
  event.preventDefault();
  uploads.add(event.clipboardData.files);
}

function summary(): string {
  const failed = uploads.all.filter(({ state }) => state === "failed").length;
  const left = uploads.all.length - failed;
  const parts = [
    uploads.stored > 0 && `${countOf(uploads.stored, "file")} uploaded`,
    left > 0 && `${left} to go`,
    failed > 0 && `${failed} failed`,
  ];
  return parts.filter(Boolean).join(", ");
}

function uploadRow(upload: Upload): unknown {
  const { file, state, fraction, error } = upload;
  const hasFailed = state === "failed";
  const progress = html`<progress aria-label=${file.name} value=${fraction}></progress>`;
  const failure = html`
    <p class="failure" role="alert">
      <span class="badge danger">${error?.code}</span> ${error?.message}
    </p>
  `;
  return html`
    <li>
      <div class="grow">
        <p class="upload-name">
          <strong class="truncate">${file.name}</strong>
          <span class="muted">${sizeOf(file.size)}${hasFailed ? nothing : stageOf(upload)}</span>
        </p>
        ${hasFailed ? failure : progress}
      </div>
      <button
        ?hidden=${!hasFailed}
        aria-label="Retry ${file.name}"
        @click=${() => uploads.retry(upload)}
      >
        Retry
      </button>
      <button
        class="quiet icon-only"
        aria-label="${hasFailed ? "Dismiss" : "Cancel"} ${file.name}"
        @click=${() => uploads.remove(upload)}
      >
        ${icon(X)}
      </button>
    </li>
  `;
}

function stageOf({ state, fraction }: Upload): string {
  if (state === "waiting") return " · Waiting";
  return fraction < 1 ? ` · ${Math.floor(fraction * 100)}%` : " · Processing";
}

customElements.define("hf-drop-zone", DropZone);
