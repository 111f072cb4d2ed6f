import "../../ui/schema-form/index.js";
import type { ConfigProblem, InstanceTypeView, InstanceView } from "@holdfast/instance-services";
import type { SchemaProblem } from "@holdfast/registry-core";
import { html, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { Boxes, Lock, Trash2 } from "lucide";
import { app } from "../../app.js";
import { CallError } from "../../gateway/protocol.js";
import { confirm } from "../../ui/confirm.js";
import { icon } from "../../ui/icon.js";
import { staleNotice } from "../../ui/stale-notice.js";
import { emptyState, errorState } from "../../ui/states.js";
import { hrefHere } from "../../ui/subpage.js";
import { attempt, toast } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import { headingOf, isForFiles } from "./catalog.js";
import { defaultsOf, formSchema } from "./form-schema.js";
import { badges } from "./list.js";
import { namesIn, splitSecrets, withSecretMarks } from "./secrets.js";

interface Subject {
  readonly type: InstanceTypeView;
  readonly instance: InstanceView | undefined;
}

/** The form of one instance or, with only a `type`, of a new one. */
class InstanceEditor extends View {
  static override properties = { instance: { attribute: false }, type: { attribute: false } };
  declare instance: InstanceView | undefined;
  declare type: InstanceTypeView | undefined;

  /** What the user's edits began from. A newer reading never replaces it under their hands. */
  #editing: Subject | undefined;
  /** Counts the drafts, since each gets a fresh form. */
  #draft = 0;
  #isBusy = false;
  #problems: SchemaProblem[] = [];
  #failure: unknown;

  protected override render(): unknown {
    const { instance, type } = this;
    const subject = this.#editing ?? (type && { type, instance });
    if (!subject && !instance) {
      return emptyState(Boxes, "There is no such instance", "It, or its plugin, may be gone.");
    }
    const shown = instance ?? subject?.instance;
    const about = [
      subject && isForFiles(subject.type) && headingOf(subject.type.role),
      shown && (subject?.type.name ?? shown.type),
      subject?.type.description,
    ];
    return html`
      <div class="page-header">
        <div>
          <h1>${shown?.name ?? `New instance: ${subject?.type.name}`}</h1>
          <p class="muted">${about.filter(Boolean).join(" · ")}</p>
        </div>
        <div class="row">${instance ? [badges(instance), deleteButton(instance)] : nothing}</div>
      </div>
      ${instance?.problem ? errorState(instance.problem.message) : nothing}
      ${instance ? sourceNotice(instance) : nothing}
      ${subject ? keyed(this.#draft, this.#form(subject)) : nothing}
    `;
  }

  #form(subject: Subject): unknown {
    const { type, instance } = subject;
    const isReadOnly = !mayChange(instance);
    const schema = formSchema(type.configSchema, { messages: type.messages, instance, isReadOnly });
    const begin = (): void => void (this.#editing = subject);
    const submit = (event: Event): void => {
      event.preventDefault();
      void this.#save(subject, instance?.version);
    };
    return html`
      <form class="card" @input=${begin} @edit=${begin} @submit=${submit}>
        ${identityFields(subject, isReadOnly)}
        <hf-schema-form
          .schema=${schema}
          .value=${instance ? withSecretMarks(instance) : defaultsOf(type.configSchema)}
          .problems=${this.#problems}
        ></hf-schema-form>
        ${this.#outcome(subject)} ${isReadOnly ? nothing : this.#buttons(subject)}
      </form>
    `;
  }

  #outcome(subject: Subject): unknown {
    const latest = this.instance;
    if (latest && latest.version !== subject.instance?.version && !this.#isBusy) {
      const overwrite = (): void => void this.#save(subject, latest.version);
      return staleNotice("This instance", this.#discard, overwrite);
    }
    return this.#failure ? errorState(this.#failure) : nothing;
  }

  #buttons({ instance }: Subject): unknown {
    return html`
      <div class="row">
        <button class="primary" aria-disabled=${this.#isBusy}>
          ${this.#isBusy ? html`<span class="spinner"></span>` : nothing}
          ${instance ? "Save" : "Create"}
        </button>
        <a class="button quiet" href=${hrefHere()}>Cancel</a>
      </div>
    `;
  }

  readonly #discard = (): void => {
    this.#editing = this.#failure = undefined;
    this.#problems = [];
    this.#draft++;
    this.requestUpdate();
  };

  async #save(subject: Subject, expectedVersion: number | undefined): Promise<void> {
    const { type, instance } = subject;
    const read = !this.#isBusy && this.querySelector("hf-schema-form")?.read();
    if (!read) return;
    const settings = {
      name: this.#typed("name"),
      ...splitSecrets(type.configSchema, read.value, instance?.secretPresence),
    };
    const [method, target] = instance
      ? ["instances.update", { id: instance.id, expectedVersion }]
      : ["instances.create", { id: this.#typed("id"), type: type.id }];

    this.#editing = subject;
    this.#isBusy = true;
    this.#failure = undefined;
    this.requestUpdate();
    try {
      const saved = await app.gateway.call<InstanceView>(method, { ...target, ...settings });
      const next =
        !instance && isForFiles(type) ? " To use it, put it in the files' pipeline." : "";
      if (saved.problem) toast(`Saved, but it is unavailable: ${saved.problem.message}`, "danger");
      else toast(`Saved "${saved.name}".${next}`);
      if (this.isConnected) app.router.go(hrefHere());
    } catch (error) {
      this.#problems = problemsIn(error);
      if (this.#problems.length === 0) this.#failure = error;
    }
    this.#isBusy = false;
    this.requestUpdate();
  }

  #typed(name: string): string | undefined {
    return this.querySelector<HTMLInputElement>(`input[name=${name}]`)?.value.trim() || undefined;
  }
}

function mayChange(instance: InstanceView | undefined): boolean {
  return app.gateway.can("operator.admin") && (instance?.source ?? "store") === "store";
}

function problemsIn(error: unknown): SchemaProblem[] {
  const problems = error instanceof CallError ? error.details?.problems : undefined;
  return ((problems ?? []) as ConfigProblem[]).map(({ path, message }) => ({
    field: namesIn(path).join("."),
    message,
  }));
}

function identityFields({ type, instance }: Subject, isReadOnly: boolean): unknown {
  return html`
    <div class="identity">
      <label class="field">
        Instance name
        <input name="name" required .value=${instance?.name ?? type.name} ?disabled=${isReadOnly} />
      </label>
      <label class="field">
        Instance ID
        <input
          name="id"
          pattern="\\s*[A-Za-z0-9][\\w.\\-]{0,63}\\s*"
          title="Up to 64 letters, digits, dots, hyphens and underscores"
          placeholder="Generated if left blank"
          autocapitalize="off"
          spellcheck="false"
          .value=${instance?.id ?? ""}
          ?disabled=${instance !== undefined}
        />
      </label>
    </div>
  `;
}

function sourceNotice({ id, source }: InstanceView): unknown {
  if (source === "store") return nothing;
  const origin = source === "config" ? "It comes from the config file." : "It comes with the host.";
  return html`
    <div class="notice info">
      ${icon(Lock)}
      <p>${origin} To change it, set <code>instances.${id}</code> in the config file.</p>
    </div>
  `;
}

function deleteButton(instance: InstanceView): unknown {
  if (!mayChange(instance)) return nothing;
  const { id, name, version } = instance;
  const remove = async (): Promise<void> => {
    const text = `"${name}" is deleted with its settings, secrets and state.`;
    const question = { title: "Delete this instance?", text, action: "Delete", danger: true };
    if (!(await confirm(question))) return;
    const request = (): Promise<unknown> =>
      app.gateway.call("instances.delete", { id, expectedVersion: version });
    if (await attempt(request, `Deleted "${name}".`)) app.router.go(hrefHere());
  };
  return html`<button class="danger" @click=${remove}>${icon(Trash2)}Delete</button>`;
}

customElements.define("hf-instance-editor", InstanceEditor);
