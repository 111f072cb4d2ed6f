import { stripVTControlCharacters } from "node:util";
import type { ColumnRedaction, ForkProgress, Preview, TableReport } from "@holdfast/previews";
import { print, printTable } from "../output.js";
import { note } from "./session.js";

interface Report {
  tables: readonly TableReport[];
  sampleRate: number;
}

const COUNTS = ["source", "drawn", "added", "dropped", "kept"] as const;
const LONGEST_NAME_SHOWN = 30;

const PHASES: Record<ForkProgress["phase"], string> = {
  gathering: "Finding what to redact in",
  sampling: "Sampling",
  copying: "Copying",
  finishing: "Indexing and checking",
};

const ACTIONS: Record<ColumnRedaction["action"], string> = {
  null: "set to null",
  handle: "replaced by opaque handles",
  members: "named JSON members deleted",
};

export function progressLabel(progress: ForkProgress | undefined): string {
  if (!progress) return "Reading the source";
  const { phase, table = "the source", done, total } = progress;
  if (phase === "finishing") return PHASES.finishing;
  const label = `${PHASES[phase]} ${stripVTControlCharacters(table).slice(0, LONGEST_NAME_SHOWN)}`;
  // While gathering, the total still grows.
  if (phase === "gathering" || total === 0) return label;
  return `${label}, ${Math.floor((done / total) * 100)}%`;
}

export function printReport({ tables, sampleRate }: Report): void {
  const totals = COUNTS.map((count) => tables.reduce((sum, table) => sum + table[count], 0));
  const width = String(Math.max(...totals)).length;
  const aligned = (counts: number[]): string[] =>
    COUNTS.map((name, at) => String(counts[at]).padStart(Math.max(name.length, width)));

  print();
  printTable([
    ["TABLE", ...COUNTS.map((name) => name.toUpperCase().padStart(width)), "SAMPLED"],
    ...tables.map((table) => {
      const counts = aligned(COUNTS.map((count) => table[count]));
      return [table.table, ...counts, samplingOf(table, sampleRate)];
    }),
    ["(all)", ...aligned(totals)],
  ]);
  if (tables.some(({ added }) => added > 0)) {
    print("Added rows were not drawn, but a kept row refers to them.");
  }
  printRedactions(tables);
}

function samplingOf({ mode, owner }: TableReport, sampleRate: number): string {
  if (owner) return `with its ${owner.parent}`;
  if (mode === "keepAll") return "all (keepAll)";
  if (mode === "exclude") return "none (exclude)";
  return `at ${Number((sampleRate * 100).toPrecision(10))}%`;
}

function printRedactions(tables: readonly TableReport[]): void {
  const rows = tables.flatMap(({ table, redactions }) =>
    redactions.map(({ column, action }) => [`${table}.${column}`, ACTIONS[action]]),
  );
  print();
  if (rows.length === 0) return print("Nothing is redacted. Name fields with --redact.");
  print("Redacted (other fields are not anonymised):");
  printTable(rows, "  ");
}

export function printWarnings(warnings: readonly string[]): void {
  if (warnings.length > 0) note("");
  for (const warning of warnings) note(`warning: ${warning}`);
}

export function deadlineOf({ expiresAt, hoursRemaining }: Preview): string {
  return `${timeOf(expiresAt)}, in ${hoursRemaining} h`;
}

export function timeOf(isoTime: string): string {
  return isoTime.replace(/\.\d+/, "");
}
