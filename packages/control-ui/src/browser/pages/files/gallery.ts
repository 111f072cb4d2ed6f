import type { FilePage, FileView, ItemView } from "@holdfast/file-pipeline/browser";
import { html, nothing, type ReactiveControllerHost } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { Folder, Trash2 } from "lucide";
import { app } from "../../app.js";
import { confirm } from "../../ui/confirm.js";
import { sizeOf, timeFromNow } from "../../ui/format.js";
import { icon } from "../../ui/icon.js";
import { Query } from "../../ui/query.js";
import { emptyState } from "../../ui/states.js";
import { hrefHere } from "../../ui/subpage.js";
import { attempt } from "../../ui/toasts.js";
import { FILE_EVENTS, type Grouping, GROUPINGS, listItems } from "./groupings.js";
import { nameOf, preview, processingBadge } from "./preview.js";

const FILES_A_PAGE = 30;
/** Twice a tile's width, for dense screens. */
const THUMBNAIL_WIDTH = 400;

/** The tag or collection that the address names, as `files.list` takes it. */
export function currentFilter(): Record<string, string> {
  for (const { filter } of GROUPINGS) {
    const id = app.router.route.query.get(filter);
    if (id) return { [filter]: id };
  }
  return {};
}

/** It belongs to the page, so that it keeps its place while one file is looked at. */
export class Gallery {
  /** Of each page that was turned to; the last is the one shown. */
  #cursors: string[] = [];
  #filter = currentFilter();
  readonly #files: Query<FilePage>;
  readonly #items: Query<[Grouping, ItemView[]][]>;

  constructor(host: ReactiveControllerHost) {
    this.#files = new Query(host, () => this.#read(), FILE_EVENTS);
    this.#items = new Query(host, readItems, FILE_EVENTS);
  }

  followAddress(): void {
    if (hrefHere(currentFilter()) === hrefHere(this.#filter)) return;
    this.#filter = currentFilter();
    this.#cursors = [];
    void this.#files.refresh();
  }

  render(): unknown {
    return html`
      <section class="stack" aria-label="Gallery">
        <div class="row">${this.#items.value?.map((each) => this.#filterControl(...each))}</div>
        ${this.#files.render((page) => this.#tiles(page))}
      </section>
    `;
  }

  async #read(): Promise<FilePage> {
    const params = { ...this.#filter, limit: FILES_A_PAGE, cursor: this.#cursors.at(-1) };
    const page = await app.gateway.call<FilePage>("files.list", params);
    return page.files.length === 0 && this.#cursors.pop() ? this.#read() : page;
  }

  #filterControl(grouping: Grouping, items: ItemView[]): unknown {
    const { filter, noun } = grouping;
    const chosenId = this.#filter[filter];
    if (items.length === 0 && !chosenId) return nothing;
    const chosen = items.find(({ id }) => id === chosenId);
    const choose = ({ target }: Event): void => {
      const { value } = target as HTMLSelectElement;
      app.router.go(hrefHere(value ? { [filter]: value } : {}));
    };
    const option = (item: ItemView): unknown => html`
      <option value=${item.id} .selected=${item === chosen}>
        ${item.name} (${item.fileCount})
      </option>
    `;
    return html`
      <select aria-label="Filter by ${noun}" @change=${choose}>
        <option value="" .selected=${!chosenId}>Any ${noun}</option>
        ${repeat(items, ({ id }) => id, option)}
        ${chosenId && !chosen ? html`<option selected>Another ${noun}</option>` : nothing}
      </select>
      ${chosen && app.gateway.can("operator.write") ? deleteButton(grouping, chosen) : nothing}
    `;
  }

  #tiles({ files, cursor }: FilePage): unknown {
    if (files.length === 0) return nothingHere(Object.keys(this.#filter).length > 0);
    const isFirst = this.#cursors.length === 0;
    return html`
      <ul class="tiles">
        ${repeat(files, ({ id }) => id, tile)}
      </ul>
      <div class="row end" ?hidden=${isFirst && !cursor}>
        <button ?disabled=${isFirst} @click=${() => this.#turn()}>Newer</button>
        <button ?disabled=${!cursor} @click=${() => this.#turn(cursor)}>Older</button>
      </div>
    `;
  }

  #turn(cursor?: string): void {
    if (cursor === undefined) this.#cursors.pop();
    else if (cursor !== this.#cursors.at(-1)) this.#cursors.push(cursor);
    void this.#files.refresh();
    document.querySelector(".outlet")?.scrollTo(0, 0);
  }
}

function readItems(): Promise<[Grouping, ItemView[]][]> {
  return Promise.all(
    GROUPINGS.map(async (it): Promise<[Grouping, ItemView[]]> => [it, (await listItems(it)).items]),
  );
}

function tile(file: FileView): unknown {
  const { id, blocked, metadata, processing, createdAt } = file;
  const isSettled = processing.status === "none" || processing.status === "done";
  const size = metadata.byteSize === null ? "" : `${sizeOf(metadata.byteSize)} · `;
  return html`
    <li>
      <a class="card flush" href=${hrefHere({ ...currentFilter(), file: id })}>
        ${preview(file, THUMBNAIL_WIDTH)}
        <strong class="truncate" title=${nameOf(file)}>${nameOf(file)}</strong>
        <span class="muted truncate">${size}${timeFromNow(createdAt)}</span>
        <span class="row marks">
          ${blocked ? html`<span class="badge danger">Blocked</span>` : nothing}
          ${isSettled ? nothing : processingBadge(processing)}
        </span>
      </a>
    </li>
  `;
}

function deleteButton({ list, noun }: Grouping, { id, name }: ItemView): unknown {
  const remove = async (): Promise<void> => {
    const text = `"${name}" is taken off its files. The files stay.`;
    const question = { title: `Delete this ${noun}?`, text, action: "Delete", danger: true };
    if (!(await confirm(question))) return;
    const request = (): Promise<unknown> => app.gateway.call(`files.${list}.delete`, { id });
    if (await attempt(request)) app.router.go(hrefHere());
  };
  return html`<button class="quiet" @click=${remove}>${icon(Trash2)}Delete ${noun}</button>`;
}

function nothingHere(isFiltered: boolean): unknown {
  if (isFiltered) {
    const help = html`Open a file to add it here. <a href=${hrefHere()}>Show all files</a>`;
    return emptyState(Folder, "No file matches", help);
  }
  const help = app.gateway.can("operator.write")
    ? html`Add some above, or run <code>holdfast files upload</code>. Each gets a public URL.`
    : "Files that this token's owner uploads are shown here.";
  return emptyState(Folder, "No files yet", help);
}
