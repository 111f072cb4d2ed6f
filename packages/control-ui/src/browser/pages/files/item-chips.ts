import type { FileView, NamedItem } from "@holdfast/file-pipeline/browser";
import { html, nothing } from "lit";
import { X } from "lucide";
import { app } from "../../app.js";
import { icon } from "../../ui/icon.js";
import { Query } from "../../ui/query.js";
import { hrefHere } from "../../ui/subpage.js";
import { attempt } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import { type Grouping, listItems } from "./groupings.js";

/** A file's tags, or its collections. A name that is new becomes one. */
class ItemChips extends View {
  static override properties = { file: { attribute: false }, grouping: { attribute: false } };
  declare file: FileView;
  declare grouping: Grouping;

  readonly #suggestions = new Query(this, () =>
    listItems(this.grouping, this.#input?.value.trim()),
  );
  #lastChange: Promise<unknown> = Promise.resolve();

  get #input(): HTMLInputElement | null {
    return this.querySelector("input");
  }

  protected override render(): unknown {
    const { heading, list } = this.grouping;
    const items = this.file[list];
    const mayEdit = app.gateway.can("operator.write");
    return html`
      <h2>${heading}</h2>
      <ul class="row" aria-label=${heading} ?hidden=${items.length === 0}>
        ${items.map((item) => this.#chip(item, mayEdit))}
      </ul>
      ${mayEdit ? this.#form() : html`<p class="muted" ?hidden=${items.length > 0}>None</p>`}
    `;
  }

  #chip({ id, name }: NamedItem, mayEdit: boolean): unknown {
    const { filter, noun } = this.grouping;
    const remove = (): void => {
      this.querySelector<HTMLElement>("form button")?.focus();
      void attempt(() => this.#change((ids) => ids.filter((other) => other !== id)));
    };
    const button = html`
      <button class="quiet" aria-label="Remove ${noun} ${name}" @click=${remove}>${icon(X)}</button>
    `;
    return html`
      <li class="item-chip">
        <a href=${hrefHere({ [filter]: id })}>${name}</a>${mayEdit ? button : nothing}
      </li>
    `;
  }

  #form(): unknown {
    const { list, noun } = this.grouping;
    return html`
      <form class="row" @submit=${this.#add}>
        <input
          class="grow"
          list="known-${list}"
          aria-label="Add a ${noun}"
          placeholder="Add a ${noun}"
          autocomplete="off"
          @input=${() => this.#suggestions.refresh()}
        />
        <datalist id="known-${list}">
          ${this.#suggestions.value?.items.map(({ name }) => html`<option value=${name}></option>`)}
        </datalist>
        <button aria-label="Add ${noun}">Add</button>
      </form>
    `;
  }

  readonly #add = async (event: Event): Promise<void> => {
    event.preventDefault();
    const input = this.#input;
    const name = input?.value.trim();
    if (!input || !name) return;
    input.value = "";
    const isAdded = await attempt(async () => {
      const method = `files.${this.grouping.list}.create`;
      const { id } = await app.gateway.call<NamedItem>(method, { name });
      await this.#change((ids) => [...ids, id]);
    });
    if (!isAdded) input.value ||= name;
  };

  /** The host replaces the whole list, so each change starts from what the last one left. */
  #change(edit: (ids: string[]) => string[]): Promise<void> {
    const { list, ids } = this.grouping;
    const { id } = this.file;
    const apply = async (): Promise<void> => {
      const latest = await app.gateway.call<FileView>("files.get", { id });
      const edited = edit(latest[list].map((item) => item.id));
      await app.gateway.call("files.organize", { id, [ids]: edited });
    };
    const change = this.#lastChange.then(apply, apply);
    this.#lastChange = change;
    return change;
  }
}

customElements.define("hf-item-chips", ItemChips);
