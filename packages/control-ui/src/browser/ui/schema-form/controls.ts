import { html, nothing } from "lit";
import { live } from "lit/directives/live.js";
import type { ChoiceField, Field, TextField } from "./fields.js";
import { textOf } from "./schema.js";

/** Tells the form that the user has changed a field's draft. `focus` gets the keyboard next. */
export type Edited = (field: Field, focus?: Field) => void;

export function textControl(field: TextField, edited: Edited): unknown {
  const { id, sensitive, syntax, text } = field;
  const onInput = ({ target }: Event): void => {
    field.text = (target as HTMLInputElement).value;
    edited(field);
  };
  if (field.multiline) {
    return html`
      <textarea
        id=${id}
        class=${sensitive ? "masked" : syntax}
        rows=${Math.min(Math.max(text.split("\n").length, 3), 12)}
        spellcheck="false"
        placeholder=${placeholderOf(field)}
        aria-describedby="${id}-notes"
        aria-required=${isNeeded(field)}
        aria-invalid=${!!field.problem}
        .value=${live(text)}
        @input=${onInput}
      ></textarea>
    `;
  }
  return html`
    <input
      id=${id}
      class=${syntax}
      type=${sensitive ? "password" : "text"}
      autocomplete=${sensitive ? "new-password" : "off"}
      autocapitalize="off"
      spellcheck="false"
      placeholder=${placeholderOf(field)}
      aria-describedby="${id}-notes"
      aria-required=${isNeeded(field)}
      aria-invalid=${!!field.problem}
      .value=${live(text)}
      @input=${onInput}
      @paste=${(event: ClipboardEvent) => pasteLines(event, field, edited)}
    />
  `;
}

/** An `<input>` would drop the line breaks of a pasted key or prompt. */
function pasteLines(event: ClipboardEvent, field: TextField, edited: Edited): void {
  const pasted = event.clipboardData?.getData("text").replaceAll("\r\n", "\n") ?? "";
  if (!pasted.trim().includes("\n")) return;
  event.preventDefault();
  const { value, selectionStart, selectionEnd } = event.target as HTMLInputElement;
  field.text = value.slice(0, selectionStart ?? 0) + pasted + value.slice(selectionEnd ?? 0);
  field.multiline = true;
  edited(field, field);
}

function placeholderOf({ sensitive, initial, cleared, hint, schema }: TextField): string {
  if (cleared) return "Will be removed";
  const isSet = sensitive && initial !== undefined;
  if (isSet) return hint.locked ? "Set" : "Set. Leave blank to keep it";
  if (hint.placeholder !== undefined) return textOf(hint.placeholder);
  return sensitive || schema.default === undefined ? "" : `Default: ${textOf(schema.default)}`;
}

export function clearButton(field: TextField, label: string, edited: Edited): unknown {
  if (!field.sensitive || field.initial === undefined || field.required) return nothing;
  const toggle = (): void => {
    field.cleared = !field.cleared;
    field.text = "";
    edited(field);
  };
  const action = field.cleared ? "Keep" : "Remove";
  return html`<button type="button" aria-label="${action} ${label}" @click=${toggle}>
    ${action}
  </button>`;
}

export function choiceControl(field: ChoiceField, edited: Edited): unknown {
  const { id, choices, chosen, schema } = field;
  const preset = choices.find(({ value }) => value === schema.default);
  const blank = field.required ? "Choose…" : "Not set";
  const onInput = ({ target }: Event): void => {
    field.chosen = choices[(target as HTMLSelectElement).selectedIndex - 1]?.value;
    edited(field);
  };
  return html`
    <select
      id=${id}
      aria-describedby="${id}-notes"
      aria-required=${isNeeded(field)}
      aria-invalid=${!!field.problem}
      @input=${onInput}
    >
      <option>${preset ? `Default: ${preset.label}` : blank}</option>
      ${choices.map(
        ({ value, label }) => html`<option ?selected=${value === chosen}>${label}</option>`,
      )}
    </select>
  `;
}

export function flagControl(field: ChoiceField, edited: Edited): unknown {
  const onInput = ({ target }: Event): void => {
    field.chosen = (target as HTMLInputElement).checked;
    edited(field);
  };
  return html`
    <input
      id=${field.id}
      type="checkbox"
      aria-describedby="${field.id}-notes"
      aria-invalid=${!!field.problem}
      ?checked=${(field.chosen ?? field.schema.default) === true}
      @input=${onInput}
    />
  `;
}

/** Whether the user has to give it a value. */
export function isNeeded({ required, schema, path, hint }: Field): boolean {
  return required && !hint.locked && path.length > 0 && schema.default === undefined;
}
