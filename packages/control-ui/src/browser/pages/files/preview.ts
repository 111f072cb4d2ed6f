import type { FileView, Processing } from "@holdfast/file-pipeline/browser";
import { html, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { Ban, File, FileAudio, FileImage, FileText, FileVideo, type IconNode } from "lucide";
import { icon } from "../../ui/icon.js";

const ICONS = new Map<string | undefined, IconNode>([
  ["image", FileImage],
  ["audio", FileAudio],
  ["video", FileVideo],
  ["text", FileText],
]);

const PROCESSING: Record<Processing["status"], readonly [text: string, tone: string]> = {
  none: ["Not processed", ""],
  pending: ["Processing", "info"],
  retrying: ["Will retry", "warn"],
  done: ["Processed", "ok"],
  failed: ["Processing failed", "danger"],
};

export function nameOf({ originalName, publicPath }: FileView): string {
  return originalName ?? decodeURIComponent(publicPath.split("/").at(-1) ?? "");
}

/** The picture, at most `width` pixels wide. An icon shows for all else, and if it fails to load. */
export function preview(file: FileView, width: number, alt = ""): unknown {
  const { blocked, metadata, publicPath } = file;
  const kind = metadata.mimeType?.split("/")[0];
  const fits = (metadata.width ?? Infinity) <= width || metadata.mimeType === "image/svg+xml";
  // By its path, since `files.publicUrl` may be a name that the page may not load from.
  const source = fits ? publicPath : `${publicPath}?width=${width}`;
  const hide = ({ target }: Event): void => void ((target as HTMLElement).hidden = true);
  const image = html`
    <img loading="lazy" draggable="false" src=${source} alt=${alt} @error=${hide} />
  `;
  return html`
    <div class="preview">
      ${kind === "image" && !blocked ? keyed(source, image) : nothing}
      ${icon(blocked ? Ban : (ICONS.get(kind) ?? File))}
    </div>
  `;
}

export function processingBadge({ status }: Processing): unknown {
  const [text, tone] = PROCESSING[status];
  return html`<span class="badge ${tone}">${text}</span>`;
}
