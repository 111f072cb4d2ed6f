import type { TableReport } from "@holdfast/previews";
import { html, nothing, type TemplateResult } from "lit";
import { TriangleAlert } from "lucide";
import { countOf } from "../../ui/format.js";
import { icon } from "../../ui/icon.js";

const COUNTS = [
  ["source", "Source"],
  ["kept", "Kept"],
  ["drawn", "Drawn"],
  ["added", "Added"],
  ["dropped", "Dropped"],
] as const;
const MODES = { keepAll: "copied whole", exclude: "left empty", drawn: "", owned: "" } as const;

export function warningsNotice(warnings: readonly string[]): unknown {
  if (warnings.length === 0) return nothing;
  return html`
    <div class="notice warn">
      ${icon(TriangleAlert)}
      <div>${warnings.map((warning) => html`<p>${warning}</p>`)}</div>
    </div>
  `;
}

export function tablesReport(key: string, tables: readonly TableReport[]): TemplateResult {
  const total = (count: "kept" | "source"): number =>
    tables.reduce((sum, table) => sum + table[count], 0);
  return html`
    <details>
      <summary>
        ${total("kept").toLocaleString("en")} of ${countOf(total("source"), "row")}, in
        ${countOf(tables.length, "table")}
      </summary>
      <div class="scroller" role="region" aria-label="Tables of ${key}" tabindex="0">
        <table>
          <thead>
            <tr>
              <th scope="col">Table</th>
              ${COUNTS.map(([, label]) => html`<th scope="col" class="count">${label}</th>`)}
              <th scope="col">Redacted</th>
            </tr>
          </thead>
          <tbody>
            ${tables.map(tableRow)}
          </tbody>
        </table>
      </div>
      <p class="muted small">
        Added rows were not drawn, but a kept row refers to them. Dropped rows had no parent.
      </p>
    </details>
  `;
}

function tableRow(report: TableReport): TemplateResult {
  const { table, owner, mode, redactions } = report;
  const remark = owner ? `follows ${owner.parent}` : MODES[mode];
  const cell = (count: number): unknown =>
    html`<td class="count ${count === 0 ? "muted" : ""}">${count.toLocaleString("en")}</td>`;
  return html`
    <tr>
      <th scope="row">${table} <span class="muted">${remark}</span></th>
      ${COUNTS.map(([count]) => cell(report[count]))}
      <td>${redactions.map(({ column }) => column).join(", ")}</td>
    </tr>
  `;
}
