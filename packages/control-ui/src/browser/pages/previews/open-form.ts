import type { OpenInput, OpenResult, Yard } from "@holdfast/previews";
import { html, nothing } from "lit";
import { errorState, messageOf } from "../../ui/states.js";
import { toast } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import type { PreviewsClient } from "./client.js";

/** It fires `done` when it is cancelled, and when its preview is open. */
class OpenForm extends View {
  static override properties = {
    client: {},
    yards: {},
    isBuilding: { state: true },
    problem: { state: true },
  };

  declare client: PreviewsClient;
  declare yards: readonly Yard[];
  declare isBuilding: boolean;
  declare problem: unknown;

  protected override firstUpdated(): void {
    this.querySelector("input")?.focus();
  }

  protected override render(): unknown {
    const option = ({ id, primary }: Yard): unknown =>
      html`<option ?selected=${primary}>${id}</option>`;
    return html`
      <form class="card stack" aria-label="Open a preview" @submit=${this.#submit}>
        <h2>Open a preview</h2>
        <div class="fields">
          <label class="field wide">
            Repository
            <input name="repo" placeholder="owner/name" spellcheck="false" required />
          </label>
          <label class="field">
            Pull request
            <input name="number" type="number" min="1" required />
          </label>
          <label class="field">
            Source Yard
            <select name="sourceYardId">
              ${this.yards.map(option)}
            </select>
          </label>
          <label class="field wider">
            Fields to redact
            <input name="redact" spellcheck="false" aria-describedby="redact-help" />
          </label>
          <label class="field">
            Sample, in %
            <input
              name="percent"
              type="number"
              min="0.001"
              max="100"
              step="any"
              value="25"
              required
            />
          </label>
        </div>
        <p id="redact-help" class="muted small">
          Name fields like <code>email, customers.phone</code>. Only those are removed, and all else
          is copied as it is. The default is <code>participantDids</code>.
        </p>
        ${this.problem ? errorState(this.problem) : nothing}
        <div class="row end">
          <p class="muted small" role="status">
            ${this.isBuilding ? "Building the fork. It goes on if you leave this page." : nothing}
          </p>
          <button type="button" ?hidden=${this.isBuilding} @click=${() => this.#done()}>
            Cancel
          </button>
          <button class="primary" ?disabled=${this.isBuilding}>
            ${this.isBuilding ? html`<span class="spinner"></span>` : nothing}Open
          </button>
        </div>
      </form>
    `;
  }

  readonly #submit = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    this.isBuilding = true;
    this.problem = undefined;
    try {
      const input = inputOf(new FormData(event.target as HTMLFormElement));
      const { key, created } = await this.client.post<OpenResult>("open", input);
      toast(created ? `Opened ${key}.` : `${key} was open already: only its deadline has changed.`);
      this.#done();
    } catch (error) {
      this.problem = error;
      if (!this.isConnected) toast(`The preview was not opened: ${messageOf(error)}`, "danger");
    }
    this.isBuilding = false;
  };

  #done(): void {
    this.dispatchEvent(new Event("done"));
  }
}

function inputOf(fields: FormData): OpenInput {
  const text = (name: string): string => (fields.get(name) as string).trim();
  const redact = text("redact")
    .split(",")
    .map((field) => field.trim())
    .filter(Boolean);
  return {
    repo: text("repo"),
    number: Number(text("number")),
    sourceYardId: text("sourceYardId"),
    redact: redact.length > 0 ? redact : undefined,
    // Shifted as text: 1.1 / 100 is not the 0.011 that gives the command's sample.
    sampleRate: Number(`${Number(text("percent"))}e-2`),
  };
}

customElements.define("hf-preview-form", OpenForm);
