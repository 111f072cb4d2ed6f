import "./sandboxes.css";
import type {
  SandboxList,
  SandboxRemovalReport,
  SandboxRuntimeRef,
  SandboxRuntimeRow,
} from "@holdfast/sandbox/plugin";
import { html, nothing } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { Container, RefreshCw, Trash2 } from "lucide";
import { app } from "../../app.js";
import { confirm } from "../../ui/confirm.js";
import { icon } from "../../ui/icon.js";
import { Query } from "../../ui/query.js";
import { emptyState } from "../../ui/states.js";
import { attempt, toast } from "../../ui/toasts.js";
import { View } from "../../ui/view.js";
import { isBeingRemoved, runtimeRow, settingsSummary } from "./rows.js";

const CLOCK_TICK_MS = 15_000;
const PRUNING = "prune";
const TURNED_ON = `agents: {
  defaults: { sandbox: { mode: "all" } },
}`;
const WHAT_IS_LOST =
  "All that is kept only inside is deleted: installed programs, and every change to a private " +
  "or remote copy of the workspace. The agent's own workspace on the host stays.";

export default class SandboxesPage extends View {
  readonly #list = new Query(this, () => app.gateway.call<SandboxList>("sandbox.list"), [
    "sandbox.changed",
    "plugins.changed",
  ]);
  /** The removals that this page waits for: runtimes' keys, and `PRUNING`. */
  readonly #busy = new Set<string>();

  override connectedCallback(): void {
    super.connectedCallback();
    // "5 minutes ago" goes out of date by itself.
    const timer = setInterval(() => this.requestUpdate(), CLOCK_TICK_MS);
    this.keep(() => clearInterval(timer));
  }

  protected override render(): unknown {
    return html`
      <div class="page">
        <div class="page-header">
          <div>
            <h1>Sandboxes</h1>
            <p class="muted">Where agents run their commands and keep their files.</p>
          </div>
          ${this.#pruneButton()}
        </div>
        ${this.#list.render((list) => this.#content(list))}
      </div>
    `;
  }

  #content(list: SandboxList): unknown {
    const { runtimes, mode } = list;
    if (runtimes.length === 0 && mode === "off") return howToTurnOn();
    return html`
      <section class="card" aria-label="Default settings">${settingsSummary(list)}</section>
      ${runtimes.length === 0 ? noneYet() : this.#runtimeList(runtimes)}
    `;
  }

  #runtimeList(runtimes: SandboxRuntimeRow[]): unknown {
    return html`
      <section class="stack" aria-label="Runtimes">
        <h2>Runtimes</h2>
        <ul class="card flush list">
          ${repeat(runtimes, keyOf, (it) => runtimeRow(it, this.#actionsFor(it)))}
        </ul>
      </section>
    `;
  }

  #pruneButton(): unknown {
    if (!app.gateway.can("operator.admin") || !this.#list.value?.runtimes.length) return nothing;
    const isBusy = this.#busy.has(PRUNING);
    return html`
      <button ?disabled=${isBusy} @click=${() => this.#prune()}>
        ${isBusy ? spinner() : icon(Trash2)}Prune
      </button>
    `;
  }

  #actionsFor(runtime: SandboxRuntimeRow): unknown {
    if (!app.gateway.can("operator.admin")) return nothing;
    const isBusy = this.#busy.has(keyOf(runtime));
    const name = html`<span class="visually-hidden">: ${runtime.runtimeLabel}</span>`;
    return html`
      <button ?disabled=${isBusy} @click=${() => this.#recreate(runtime)}>
        ${isBusy ? spinner() : icon(RefreshCw)}
        ${isBeingRemoved(runtime) && !isBusy ? "Retry removal" : "Recreate"} ${name}
      </button>
      <button
        class="quiet"
        ?hidden=${!runtime.removalError && !runtime.problem}
        ?disabled=${isBusy}
        @click=${() => this.#forget(runtime)}
      >
        Forget${name}
      </button>
    `;
  }

  async #recreate(runtime: SandboxRuntimeRow): Promise<void> {
    const { runtimeLabel } = runtime;
    const text =
      `"${runtimeLabel}" is removed, even under a running command, and the next command gets a ` +
      `new one. ${WHAT_IS_LOST}`;
    const question = { title: "Recreate this sandbox?", text, action: "Recreate", danger: true };
    // A removal that has begun cannot be called off, so there is nothing left to agree to.
    if (!isBeingRemoved(runtime) && !(await confirm(question))) return;
    await this.#removeOne(runtime, { force: false });
  }

  async #forget(runtime: SandboxRuntimeRow): Promise<void> {
    const text =
      `"${runtime.runtimeLabel}" leaves this list, and its private copy of the workspace is ` +
      "deleted. If its backend cannot remove it, it may go on running until you do so by hand.";
    const question = { title: "Forget this sandbox?", text, action: "Forget", danger: true };
    if (await confirm(question)) await this.#removeOne(runtime, { force: true });
  }

  #removeOne(runtime: SandboxRuntimeRef, { force }: { force: boolean }): Promise<void> {
    const params = { runtimeId: runtime.runtimeId, backend: runtime.backendId, force };
    return this.#remove(keyOf(runtime), "sandbox.recreate", params, "It was gone already.");
  }

  async #prune(): Promise<void> {
    const text =
      "Those that are not in use, and are idle or old past the limits in sandbox.prune, are " +
      `removed. ${WHAT_IS_LOST}`;
    const question = { title: "Prune sandboxes?", text, action: "Prune", danger: true };
    if (!(await confirm(question))) return;
    await this.#remove(PRUNING, "sandbox.prune", {}, "No sandbox is past a limit.");
  }

  async #remove(key: string, method: string, params: object, ifNone: string): Promise<void> {
    this.#busy.add(key);
    this.requestUpdate();
    await attempt(async () => announce(await app.gateway.call(method, params), ifNone));
    await this.#list.refresh();
    this.#busy.delete(key);
    this.requestUpdate();
  }
}

function announce({ removed, failed }: SandboxRemovalReport, ifNone: string): void {
  const gone = removed.filter(({ leftBehind }) => !leftBehind).length;
  if (gone > 0) toast(gone === 1 ? "Removed 1 sandbox." : `Removed ${gone} sandboxes.`);
  const problems = [
    ...removed.flatMap(({ runtimeId, leftBehind }) =>
      leftBehind ? `"${runtimeId}" is forgotten, but may still exist: ${leftBehind}` : [],
    ),
    // A removal that was refused before it began leaves no cause in the row.
    ...failed.map(({ runtimeId, message }) => `"${runtimeId}" could not be removed: ${message}`),
  ];
  for (const problem of problems) toast(problem, "danger");
  if (removed.length + failed.length === 0) toast(ifNone);
}

function keyOf({ backendId, runtimeId }: SandboxRuntimeRef): string {
  return JSON.stringify([backendId, runtimeId]);
}

function spinner(): unknown {
  return html`<span class="spinner"></span>`;
}

function howToTurnOn(): unknown {
  const help = html`
    Agents get the tools <code>exec</code>, <code>read</code> and <code>write</code> only in a
    sandbox. To turn it on, add this to the config and restart the host. The default backend needs
    bubblewrap.
  `;
  return html`
    <div class="card">
      ${emptyState(Container, "Sandboxing is off by default", help)}
      <pre class="example">${TURNED_ON}</pre>
    </div>
  `;
}

function noneYet(): unknown {
  const help = "One is made when an agent first runs a command. To try it yourself:";
  return html`
    <div class="card">
      ${emptyState(Container, "No sandboxes yet", help)}
      <pre class="example">holdfast sandbox exec -- ls</pre>
    </div>
  `;
}

customElements.define("hf-sandboxes-page", SandboxesPage);
