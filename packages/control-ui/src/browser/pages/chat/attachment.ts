import type { Attachment } from "@holdfast/session-workflow";
import { html, nothing } from "lit";
import { Download, File } from "lucide";
import { app } from "../../app.js";
import { sizeOf } from "../../ui/format.js";
import { icon } from "../../ui/icon.js";
import { errorState } from "../../ui/states.js";
import { View } from "../../ui/view.js";
import { bytesOf } from "./base64.js";
import { isRaster } from "./images.js";

// No "+", since a browser runs any `…+xml` type as a document.
const PLAYABLE = /^(audio|video)\/[a-z0-9.-]+$/;

type Kind = "image" | "audio" | "video" | "file";

function kindOf({ mimeType }: Attachment): Kind {
  if (isRaster(mimeType)) return "image";
  return (PLAYABLE.exec(mimeType)?.[1] as Kind | undefined) ?? "file";
}

async function readBlob(sessionKey: string, attachment: Attachment): Promise<Blob> {
  const parts: BlobPart[] = [];
  let offset: number | null = 0;
  while (offset !== null) {
    const request: object = { sessionKey, id: attachment.id, offset };
    const piece = await app.gateway.call<{ data: string; nextOffset: number | null }>(
      "chat.attachment",
      request,
    );
    parts.push(bytesOf(piece.data));
    offset = piece.nextOffset;
  }
  // A blob's URL has our origin, so anything that could be a document must lose its type.
  const type = kindOf(attachment) === "file" ? "application/octet-stream" : attachment.mimeType;
  return new Blob(parts, { type });
}

/** A file from a plugin. Media is read when it comes into view, and the rest when asked for. */
class AttachmentView extends View {
  static override properties = {
    sessionKey: {},
    attachment: {},
    url: { state: true },
    error: { state: true },
    isReading: { state: true },
  };
  declare sessionKey: string;
  declare attachment: Attachment;
  declare url: string | undefined;
  declare error: unknown;
  declare isReading: boolean | undefined;

  override connectedCallback(): void {
    super.connectedCallback();
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      if (kindOf(this.attachment) !== "file") void this.#read();
    });
    observer.observe(this);
    this.keep(() => observer.disconnect());
    this.keep(() => this.#forget());
  }

  protected override render(): unknown {
    const { name, size } = this.attachment;
    return html`
      ${this.error ? errorState(this.error, this.#retry) : this.#preview()}
      <div class="attachment-bar">
        ${this.isReading ? html`<span class="spinner"></span>` : icon(File)}
        <span class="truncate" title=${name}>${name}</span>
        <span class="muted">${sizeOf(size)}</span>
        <button class="quiet icon-only" aria-label="Download ${name}" @click=${this.#download}>
          ${icon(Download)}
        </button>
      </div>
    `;
  }

  #preview(): unknown {
    const { url } = this;
    const { name } = this.attachment;
    const kind = kindOf(this.attachment);
    if (!url || kind === "file") return nothing;
    const failed = (): string => (this.error = "The browser cannot show this file.");
    if (kind === "image") return html`<img src=${url} alt=${name} @error=${failed} />`;
    return kind === "audio"
      ? html`<audio controls src=${url} aria-label=${name} @error=${failed}></audio>`
      : html`<video controls src=${url} aria-label=${name} @error=${failed}></video>`;
  }

  async #read(): Promise<void> {
    if (this.url || this.isReading) return;
    this.isReading = true;
    this.error = undefined;
    try {
      const blob = await readBlob(this.sessionKey, this.attachment);
      if (this.isConnected) this.url = URL.createObjectURL(blob);
    } catch (error) {
      this.error = error;
    }
    this.isReading = false;
  }

  #forget(): void {
    if (this.url) URL.revokeObjectURL(this.url);
    this.url = undefined;
  }

  readonly #retry = (): void => {
    this.#forget();
    void (kindOf(this.attachment) === "file" ? this.#download() : this.#read());
  };

  readonly #download = async (): Promise<void> => {
    await this.#read();
    if (!this.url) return;
    const link = document.createElement("a");
    Object.assign(link, { href: this.url, download: this.attachment.name }).click();
  };
}

customElements.define("hf-chat-attachment", AttachmentView);
