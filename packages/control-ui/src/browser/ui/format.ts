import { html, type TemplateResult } from "lit";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
] as const;

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

function largestUnit(ms: number): (typeof UNITS)[number] {
  return UNITS.find(([, size]) => Math.abs(ms) >= size) ?? UNITS[3];
}

export function duration(ms: number): string {
  const [unit, size] = ms < 1000 ? (["millisecond", 1] as const) : largestUnit(ms);
  const maximumFractionDigits = size === 1 ? 0 : 1;
  return (ms / size).toLocaleString("en", { style: "unit", unit, maximumFractionDigits });
}

/** Such as "in 5 minutes", with the full time as its tooltip. */
export function timeFromNow(epochMs: number): TemplateResult {
  const date = new Date(epochMs);
  const distance = epochMs - Date.now();
  const [unit, size] = largestUnit(distance);
  const text = relative.format(Math.round(distance / size), unit);
  return html`<time datetime=${date.toISOString()} title=${date.toLocaleString()}>${text}</time>`;
}

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function sizeOf(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
