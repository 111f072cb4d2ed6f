import { html, nothing } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { Plus, X } from "lucide";
import { icon } from "../icon.js";
import {
  choiceControl,
  clearButton,
  type Edited,
  flagControl,
  isNeeded,
  textControl,
} from "./controls.js";
import { childrenOf, type Field, type GroupField, type ListField } from "./fields.js";
import { textOf } from "./schema.js";

export function formView(root: Field, edited: Edited): unknown {
  if (root.kind !== "group") return fieldView(root, edited);
  return html`${problemNote(root, "The form")}${membersView(root, edited)}`;
}

function fieldView(field: Field, edited: Edited, label = field.label): unknown {
  const view = controlsView(field, edited, label);
  return field.hint.locked ? html`<fieldset role="none" disabled>${view}</fieldset>` : view;
}

function controlsView(field: Field, edited: Edited, label: string): unknown {
  if (field.kind === "group" || field.kind === "list") {
    return html`
      <fieldset id=${field.id} class="form-${field.kind}" aria-describedby="${field.id}-notes">
        <legend>${label}</legend>
        ${notes(field, label)}
        ${field.kind === "group" ? membersView(field, edited) : itemsView(field, label, edited)}
      </fieldset>
    `;
  }
  if (field.kind === "flag") {
    return html`
      <div class="form-field">
        <label class="form-flag">${flagControl(field, edited)}${label}</label>
        ${notes(field, label)}
      </div>
    `;
  }

  const control =
    field.kind === "text"
      ? [textControl(field, edited), clearButton(field, label, edited)]
      : choiceControl(field, edited);
  const isJson = field.kind === "text" && field.syntax === "json";
  return html`
    <div class="form-field">
      <div class="form-label">
        <label for=${field.id}>${label}</label>
        ${isNeeded(field) ? html`<span aria-hidden="true">required</span>` : nothing}
        ${isJson ? html`<span>JSON</span>` : nothing}
      </div>
      <div class="form-control">${control}</div>
      ${notes(field, label)}
    </div>
  `;
}

function membersView(group: GroupField, edited: Edited): unknown {
  const show = (isAdvanced: boolean): unknown[] =>
    childrenOf(group)
      .filter(({ hint }) => !!hint.advanced === isAdvanced)
      .map((member) => fieldView(member, edited));
  const advanced = show(true);
  if (advanced.length === 0) return show(false);
  return html`
    ${show(false)}
    <details>
      <summary>Advanced</summary>
      <div class="form-fields">${advanced}</div>
    </details>
  `;
}

function itemsView(list: ListField, label: string, edited: Edited): unknown {
  const add = (): void => {
    const item = list.newItem();
    list.items.push(item);
    edited(list, item);
  };
  const row = (item: Field, index: number): unknown => {
    const name = `${label} ${index + 1}`;
    const remove = (): void => {
      list.items = list.items.filter((other) => other !== item);
      edited(list, list.items[index] ?? list.items.at(-1) ?? list);
    };
    return html`
      <div class="form-item">
        ${fieldView(item, edited, name)}
        <button type="button" class="quiet icon-only" aria-label="Remove ${name}" @click=${remove}>
          ${icon(X)}
        </button>
      </div>
    `;
  };
  return html`
    ${repeat(list.items, ({ id }) => id, row)}
    <button type="button" class="form-add" aria-label="Add to ${label}" @click=${add}>
      ${icon(Plus)}Add
    </button>
  `;
}

function notes(field: Field, label: string): unknown {
  const help = field.hint.help ?? field.schema.description;
  return html`
    <div id="${field.id}-notes" class="form-notes" ?hidden=${!help && !field.problem}>
      ${problemNote(field, label)}${help ? html`<p>${textOf(help)}</p>` : nothing}
    </div>
  `;
}

function problemNote({ problem }: Field, label: string): unknown {
  return problem ? html`<p class="form-problem" role="alert">${label} ${problem}.</p>` : nothing;
}
