import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { countOf, print } from "../output.js";
import type { Finding } from "./protocol.js";

const WIDEST_EXCERPT = 160;

export interface Outcome {
  ok: boolean;
  id: string;
  version: string | undefined;
  steps: readonly string[];
  findings: readonly Finding[];
}

/** By file and line, and then those that have none, as they came. */
export function inOrder(findings: readonly Finding[]): Finding[] {
  const placed = findings.filter(({ file }) => file !== undefined);
  placed.sort(
    (a, b) =>
      String(a.file).localeCompare(String(b.file)) ||
      Number(a.line) - Number(b.line) ||
      Number(a.column) - Number(b.column),
  );
  return [...placed, ...findings.filter(({ file }) => file === undefined)];
}

export function printReport({ id, version, steps, findings }: Outcome): void {
  const sources = new Map<string, string[]>();
  for (const finding of findings) {
    const { level, code, message, remedy, file, line, column } = finding;
    const where = file === undefined ? id : `${shortPath(file)}:${line}:${column}`;
    print(`${where}: ${level} ${code}: ${message}`);
    if (file !== undefined) {
      if (!sources.has(file)) sources.set(file, linesOf(file));
      printExcerpt(sources.get(file)?.[Number(line) - 1], finding);
    }
    if (remedy) print(`  help: ${remedy}`);
    print();
  }

  const count = (level: string): number => findings.filter((it) => it.level === level).length;
  const errors = count("error") === 0 ? "no faults" : countOf(count("error"), "error");
  const warnings = count("warning") === 0 ? "" : `, ${countOf(count("warning"), "warning")}`;
  const name = [id, version].filter(Boolean).join(" ");
  print(`${name}: ${errors}${warnings} (${summaryOf(steps)})`);
}

function summaryOf(steps: readonly string[]): string {
  const reloads = countOf(steps.filter((step) => step.startsWith("reload")).length, "reload");
  const names = steps.map((step) => (step.startsWith("reload") ? reloads : step));
  return [...new Set(names)].join(", ");
}

function shortPath(file: string): string {
  const path = relative("", file);
  return path.startsWith("..") ? file : path;
}

/** A source map may name a file that was not published. */
function linesOf(file: string): string[] {
  try {
    return new TextDecoder().decode(readFileSync(file)).split(/\r\n?|\n/);
  } catch {
    return [];
  }
}

function printExcerpt(text: string | undefined, { line, column }: Finding): void {
  if (text === undefined || text.length > WIDEST_EXCERPT) return;
  const indent = text.slice(0, Number(column) - 1).replace(/[^\t]/g, " ");
  print(`  ${line} | ${text}`);
  print(`  ${" ".repeat(String(line).length)} | ${indent}^`);
}
