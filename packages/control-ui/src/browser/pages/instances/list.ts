import type { InstanceTypeView, InstanceView } from "@holdfast/instance-services";
import { html, nothing } from "lit";
import { Boxes } from "lucide";
import { emptyState } from "../../ui/states.js";
import { hrefHere } from "../../ui/subpage.js";
import { byRole, type Catalog, typeOf } from "./catalog.js";

const STATES = {
  ready: ["Ready", "ok"],
  idle: ["Starts on first use", ""],
  unavailable: ["Unavailable", "danger"],
} as const;

export function instanceList(catalog: Catalog): unknown {
  if (catalog.types.length + catalog.instances.length === 0) return noTypes();
  if (catalog.instances.length === 0) {
    const help = html`
      An admin can add one here, or declare it under <code>instances</code> in the config file.
    `;
    return html`<div class="card">${emptyState(Boxes, "No instances yet", help)}</div>`;
  }
  return sections(catalog.instances, (it) => instanceRow(it, typeOf(catalog, it.type)));
}

export function typeList({ types }: Catalog): unknown {
  return types.length === 0 ? noTypes() : sections(types, typeRow);
}

export function badges({ status, source }: InstanceView): unknown {
  const [state, tone] = STATES[status];
  const origin = source === "config" ? "Config file" : "Built in";
  return html`
    ${source === "store" ? nothing : html`<span class="badge info">${origin}</span>`}
    <span class="badge ${tone}">${state}</span>
  `;
}

function sections<T extends { role?: string }>(all: T[], row: (item: T) => unknown): unknown {
  return byRole(all).map(
    ([heading, members]) => html`
      <section class="stack" aria-label=${heading}>
        <h2>${heading}</h2>
        <ul class="card flush list">
          ${members.map(row)}
        </ul>
      </section>
    `,
  );
}

function instanceRow(instance: InstanceView, type: InstanceTypeView | undefined): unknown {
  const { id, name, problem } = instance;
  return html`
    <li class="entry">
      <div>
        <a href=${hrefHere({ id })}>${name}</a>
        <p class="muted">${type?.name ?? instance.type}</p>
        ${problem ? html`<p class="problem">${problem.message}</p>` : nothing}
      </div>
      <div class="row">${badges(instance)}</div>
    </li>
  `;
}

function typeRow({ id, name, description, pluginId, version }: InstanceTypeView): unknown {
  return html`
    <li class="entry">
      <div>
        <a href=${hrefHere({ new: id })}>${name}</a>
        ${description ? html`<p class="muted">${description}</p>` : nothing}
      </div>
      <span class="muted">${pluginId} ${version}</span>
    </li>
  `;
}

function noTypes(): unknown {
  const help = "Load a plugin that offers one, such as a storage or an image processor.";
  return html`<div class="card">${emptyState(Boxes, "No plugin has instances", help)}</div>`;
}
