import type { SandboxList, SandboxRuntimeRow } from "@holdfast/sandbox/plugin";
import { html, nothing, type TemplateResult } from "lit";
import { timeFromNow } from "../../ui/format.js";

const MODES = { off: "Off", "non-main": "All but the main session", all: "Every session" } as const;
const SCOPES = {
  session: "One for each session",
  agent: "One for each agent",
  shared: "One for all",
} as const;
const ACCESS = { none: "A private copy", ro: "Read-only", rw: "Read and write" } as const;

type Fact = readonly [name: string, value: unknown];

export function settingsSummary(list: SandboxList): TemplateResult {
  return facts([
    ["Sandboxing", MODES[list.mode]],
    ["Backend", list.defaultBackend],
    ["Scope", SCOPES[list.scope]],
    ["Workspace", ACCESS[list.workspaceAccess]],
  ]);
}

export function runtimeRow(runtime: SandboxRuntimeRow, actions: unknown): TemplateResult {
  const { runtimeLabel, backendId, scopeKey, configLabelKind = "Config", problem } = runtime;
  const { removalError } = runtime;
  const isOutdated = runtime.configLabelMatch === false && !isBeingRemoved(runtime);
  const label = runtime.actualConfigLabel ?? runtime.configLabel;
  return html`
    <li class="runtime">
      <div>
        <div class="row">
          <h3>${runtimeLabel}</h3>
          ${stateBadge(runtime)} ${isOutdated ? badge("Outdated", "warn") : nothing}
        </div>
        ${facts([
          ["Backend", backendId],
          ["Scope", scopeKey],
          [configLabelKind, label],
          ["Created", timeFromNow(runtime.createdAtMs)],
          ["Last used", timeFromNow(runtime.lastUsedAtMs)],
        ])}
        ${remark(isOutdated && "The config has changed. Recreate it to apply that.")}
        ${remark(problem && `Its backend could not be asked: ${problem}`)}
        ${remark(removalError && `It could not be removed: ${removalError}`, "danger")}
      </div>
      <div class="row">${actions}</div>
    </li>
  `;
}

export function isBeingRemoved({ state }: SandboxRuntimeRow): boolean {
  return state === "removing" || state === "removing-pending";
}

function stateBadge(runtime: SandboxRuntimeRow): TemplateResult {
  if (runtime.removalError) return badge("Removal failed", "danger");
  if (isBeingRemoved(runtime)) return badge("Being removed", "warn");
  if (runtime.state === "pending") return badge("Not ready", "info");
  if (runtime.running === undefined) return badge("Unknown", "warn");
  return runtime.running ? badge("Running", "ok") : badge("Not running");
}

function badge(text: string, tone = ""): TemplateResult {
  return html`<span class="badge ${tone}">${text}</span>`;
}

function remark(text: string | false | undefined, tone = "muted"): unknown {
  return text ? html`<p class="remark ${tone}">${text}</p>` : nothing;
}

function facts(all: readonly Fact[]): TemplateResult {
  const fact = ([name, value]: Fact): unknown => html`
    <div>
      <dt>${name}</dt>
      <dd>${value}</dd>
    </div>
  `;
  return html`<dl class="facts">${all.filter(([, value]) => value).map(fact)}</dl>`;
}
