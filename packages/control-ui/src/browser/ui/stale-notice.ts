import { html, type TemplateResult } from "lit";
import { TriangleAlert } from "lucide";
import { icon } from "./icon.js";

/** For a draft of something that has been saved elsewhere since. The user picks which one stays. */
export function staleNotice(what: string, load: () => void, overwrite: () => void): TemplateResult {
  return html`
    <div class="notice warn" role="alert">
      ${icon(TriangleAlert)}
      <div class="stack">
        <p>${what} was changed elsewhere. Your edits are still here, and have not been saved.</p>
        <div class="row">
          <button type="button" @click=${load}>Discard mine</button>
          <button type="button" @click=${overwrite}>Save mine over it</button>
        </div>
      </div>
    </div>
  `;
}
