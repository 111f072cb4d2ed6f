import "../../ui/schema-form/index.js";
import type { SettingsView } from "@holdfast/loader";
import type { SchemaProblem } from "@holdfast/registry-core";
import { html, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { TriangleAlert } from "lucide";
import { app } from "../../app.js";
import { CallError } from "../../gateway/protocol.js";
import { confirm } from "../../ui/confirm.js";
import { icon } from "../../ui/icon.js";
import { Query } from "../../ui/query.js";
import { errorState, messageOf } from "../../ui/states.js";
import { toast } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import { isFailedLoad } from "./actions.js";

/** A plugin's settings form. It keeps its first `pluginId`. */
class PluginSettings extends View {
  static override properties = { pluginId: { attribute: false }, enabled: { attribute: false } };
  declare pluginId: string;
  declare enabled: boolean;

  readonly #latest = new Query(this, () => this.#call("get"), [
    "plugins.changed",
    "plugins.settings.changed",
  ]);
  /** What the user's edits began from. A newer reading never replaces it under their hands. */
  #editing: SettingsView | undefined;
  /** Counts the drafts, since each gets a fresh form. */
  #draft = 0;
  #isBusy = false;
  #problems: SchemaProblem[] = [];
  #failure: string | undefined;

  protected override render(): unknown {
    return this.#latest.render((latest) => {
      const view = this.#editing ?? latest;
      if (takesNothing(view)) return html`<p class="muted">This plugin has no settings.</p>`;
      const isStale = view.version !== latest.version && !this.#isBusy;
      const fields = html`
        <hf-schema-form
          .schema=${view.schema}
          .value=${view.value}
          .hints=${view.hints}
          .problems=${this.#problems}
          ?inert=${this.#isBusy}
          @edit=${() => this.#beginEditing(view)}
        ></hf-schema-form>
      `;
      return html`
        ${latest.unreadable ? errorState(latest.unreadable) : nothing}
        <form class="stack" @submit=${(event: Event) => this.#save(event, view)}>
          ${keyed(this.#draft, fields)} ${isStale ? this.#staleNotice() : nothing}
          ${this.#failure && !isStale ? errorState(this.#failure) : nothing} ${this.#buttons()}
        </form>
        ${this.#overrides(latest)}
      `;
    });
  }

  #buttons(): unknown {
    return html`
      <div class="row">
        <button class="primary" aria-disabled=${!this.#editing || this.#isBusy}>
          ${this.#isBusy ? html`<span class="spinner"></span>` : nothing}
          ${this.enabled ? "Save and reload" : "Save"}
        </button>
        <button type="button" class="quiet" ?hidden=${!this.#editing} @click=${this.#discard}>
          Discard
        </button>
      </div>
    `;
  }

  #staleNotice(): unknown {
    return html`
      <div class="notice warn" role="alert">
        ${icon(TriangleAlert)}
        <p>These settings were changed elsewhere, so your edits cannot be saved over them.</p>
        <button type="button" @click=${this.#discard}>Load them</button>
      </div>
    `;
  }

  #overrides({ overridden, version }: SettingsView): unknown {
    if (overridden.length === 0) return nothing;
    return html`
      <div class="overrides">
        <p class="row muted">
          Saved here, in place of the config file's:
          ${overridden.map((path) => html`<code>${path}</code>`)}
        </p>
        <button @click=${() => this.#reset(version)}>Back to the config file's values</button>
      </div>
    `;
  }

  #beginEditing(view: SettingsView): void {
    this.#editing = view;
    this.requestUpdate();
  }

  readonly #discard = (): void => {
    this.#editing = this.#failure = undefined;
    this.#problems = [];
    this.#draft++;
    this.querySelector<HTMLElement>("button.primary")?.focus();
    this.requestUpdate();
  };

  #save(event: Event, { version }: SettingsView): void {
    event.preventDefault();
    const read = this.#editing && this.querySelector("hf-schema-form")?.read();
    if (read) void this.#change("save", { version, value: read.value ?? {} }, "Settings saved.");
  }

  async #reset(version: string): Promise<void> {
    const isSure = await confirm({
      title: "Go back to the config file's values?",
      text: "Everything that was saved here for this plugin is deleted, secrets included.",
      action: "Go back",
      danger: true,
    });
    if (isSure) await this.#change("reset", { version }, "The config file's values apply again.");
  }

  async #change(action: string, params: object, done: string): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#failure = undefined;
    this.#problems = [];
    // The fields are about to be inert, which would drop the focus.
    this.querySelector<HTMLElement>("button.primary")?.focus();
    this.requestUpdate();
    try {
      await this.#call(action, params);
      await this.#latest.refresh();
      this.#discard();
      toast(done);
    } catch (error) {
      await this.#latest.refresh();
      this.#explain(error);
    }
    this.#isBusy = false;
    this.requestUpdate();
  }

  #explain(error: unknown): void {
    const problems = error instanceof CallError ? error.details?.problems : undefined;
    const outcome = isFailedLoad(error)
      ? "Nothing was saved, and the old settings still apply."
      : "";
    if (problems) this.#problems = problems as SchemaProblem[];
    else this.#failure = `${outcome} ${messageOf(error)}`;
  }

  #call(action: string, params: object = {}): Promise<SettingsView> {
    return app.gateway.call(`plugins.settings.${action}`, { pluginId: this.pluginId, ...params });
  }
}

function takesNothing({ schema, value }: SettingsView): boolean {
  const { properties, patternProperties, additionalProperties } = schema as Record<string, unknown>;
  const named = Object.keys({ ...(properties as object), ...value });
  return named.length === 0 && additionalProperties === false && !patternProperties;
}

customElements.define("hf-plugin-settings", PluginSettings);
