import type { PipelineStep } from "@holdfast/file-pipeline/browser";
import type { InstanceView } from "@holdfast/instance-services";
import { html, nothing } from "lit";
import { live } from "lit/directives/live.js";
import { repeat } from "lit/directives/repeat.js";
import { ArrowDown, ArrowUp, type IconNode, Plus, X } from "lucide";
import { app } from "../../app.js";
import { icon } from "../../ui/icon.js";
import { type Catalog, typeOf } from "../instances/catalog.js";

export interface StepList {
  readonly role: "upload" | "access" | "post_save";
  readonly heading: string;
  readonly steps: readonly PipelineStep[];
  readonly catalog: Catalog;
  readonly change: (steps: PipelineStep[]) => void;
}

/** One stage's steps in their order, with the controls to change them. */
export function stepList(list: StepList): unknown {
  const { steps } = list;
  return html`
    <ol class="steps" ?hidden=${steps.length === 0}>
      ${repeat(steps, idOf, (step, at) => stepRow(list, step, at))}
    </ol>
    ${app.gateway.can("operator.admin") ? addControl(list) : noSteps(list)}
  `;
}

export function instanceLabel({ name, status }: InstanceView): string {
  return status === "unavailable" ? `${name} (unavailable)` : name;
}

function idOf({ id, instance }: PipelineStep): string {
  return id ?? instance;
}

function stepRow(list: StepList, step: PipelineStep, at: number): unknown {
  const instance = list.catalog.instances.find(({ id }) => id === step.instance);
  const name = instance ? instanceLabel(instance) : `${step.instance} (missing)`;
  const schema = typeOf(list.catalog, instance?.type)?.paramsSchema;
  const { params = [] } = step;
  const known = [...new Set([...Object.keys(schema?.properties ?? {}), ...params])];
  const edit = (changes: Partial<PipelineStep>): void =>
    list.change(list.steps.map((it) => (it === step ? { ...step, ...changes } : it)));
  const paramFlag = (param: string): unknown =>
    flag(html`<code>${param}</code>`, params.includes(param), (isOn) =>
      edit({ params: known.filter((it) => (it === param ? isOn : params.includes(it))) }),
    );
  const skipFlag = flag(
    "Skip files that it cannot handle",
    step.onNotApplicable === "skip",
    (isOn) => edit({ onNotApplicable: isOn ? "skip" : "fail" }),
  );
  return html`
    <li>
      <div class="row">
        <h3 class="grow">${at + 1}. ${name}</h3>
        ${app.gateway.can("operator.admin") ? orderButtons(list, at, name) : nothing}
      </div>
      <div
        class="row flags"
        role="group"
        aria-label="Parameters of ${name}"
        ?hidden=${!known.length}
      >
        <span class="muted">A request may set</span>${known.map(paramFlag)}
      </div>
      ${list.role === "post_save" ? nothing : skipFlag}
    </li>
  `;
}

function flag(label: unknown, isOn: boolean, set: (isOn: boolean) => void): unknown {
  return html`
    <label class="flag">
      <input
        type="checkbox"
        .checked=${live(isOn)}
        ?disabled=${!app.gateway.can("operator.admin")}
        @change=${({ target }: Event) => set((target as HTMLInputElement).checked)}
      />
      ${label}
    </label>
  `;
}

function orderButtons({ steps, change }: StepList, at: number, name: string): unknown {
  const others = steps.filter((_, index) => index !== at);
  const movedTo = (to: number): PipelineStep[] | undefined =>
    steps[to] && [...others.slice(0, to), ...steps.slice(at, at + 1), ...others.slice(to)];
  const button = (shape: IconNode, label: string, result: PipelineStep[] | undefined): unknown => {
    const press = ({ currentTarget }: Event): void => {
      if (result) change(result);
      // An element loses the focus when it is moved.
      requestAnimationFrame(() => (currentTarget as HTMLElement).focus());
    };
    return html`
      <button
        type="button"
        class="quiet icon-only"
        aria-label=${label}
        aria-disabled=${!result}
        @click=${press}
      >
        ${icon(shape)}
      </button>
    `;
  };
  return [
    button(ArrowUp, `Move ${name} up`, movedTo(at - 1)),
    button(ArrowDown, `Move ${name} down`, movedTo(at + 1)),
    button(X, `Remove ${name}`, others),
  ];
}

function addControl({ role, heading, steps, catalog, change }: StepList): unknown {
  const offered = catalog.instances.filter((instance) => instance.role === role);
  if (offered.length === 0) {
    const href = app.router.href("/instances/host?new=");
    return html`<p class="muted">To add a step, first <a href=${href}>make an instance</a>.</p>`;
  }
  const add = (event: SubmitEvent): void => {
    event.preventDefault();
    const instance = new FormData(event.target as HTMLFormElement).get("instance") as string;
    const skips = role !== "post_save" && { onNotApplicable: "skip" as const };
    change([...steps, { instance, ...freeId(instance, steps), ...skips }]);
  };
  return html`
    <form class="row" @submit=${add}>
      <select name="instance" aria-label="Instance for ${heading}">
        ${offered.map((it) => html`<option value=${it.id}>${instanceLabel(it)}</option>`)}
      </select>
      <button>${icon(Plus)}Add step</button>
    </form>
  `;
}

/** An instance's second use in a stage needs an id of its own. */
function freeId(instance: string, steps: readonly PipelineStep[]): { id?: string } {
  const taken = new Set(steps.map(idOf));
  if (!taken.has(instance)) return {};
  let use = 2;
  while (taken.has(`${instance}-${use}`)) use++;
  return { id: `${instance}-${use}` };
}

function noSteps({ steps }: StepList): unknown {
  return steps.length === 0 ? html`<p class="muted">No steps.</p>` : nothing;
}
