import { HoldfastError, messageOf } from "@holdfast/registry-core";
import { Cron, CronDate } from "croner";
import { invalid, optionalText, requiredText } from "./input.js";
import type { Timing } from "./job.js";
import type { SessionTurnSchedule } from "./plugin-types.js";

const LATEST_MS = Date.UTC(9999, 11, 31);
const ISO_DATE = /^\d{4}-\d\d-\d\d/;
/** Half a day, and the largest offset that ISO 8601 can write. */
const MAX_FROM_NOON_MS = 36 * 3_600_000;
const CRON_EXAMPLE = 'Write it like "30 9 * * mon-fri".';

/** When a new job is first due. A one-shot in the past is due at once. */
export function firstDue(timing: Timing, now: number): number | undefined {
  return timing.kind === "at" ? timing.atMs : nextDue(timing, now, now);
}

/** The due time that follows `dueAt`, passing over those that `now` has left behind. */
export function nextDue(timing: Timing, dueAt: number, now: number): number | undefined {
  if (timing.kind === "at") return undefined;
  if (timing.kind === "every") return now + timing.everyMs - ((now - dueAt) % timing.everyMs);
  // Without a callback croner only computes, and starts no timer.
  const cron = new Cron(timing.expr, { timezone: timing.tz, mode: "5-or-6-parts" });
  return cron.nextRun(new Date(now))?.getTime();
}

export function readTiming({ cron, delayMs, at, tz }: SessionTurnSchedule, now: number): Timing {
  if (cron !== undefined) return readCron(requiredText("cron", cron), readZone(tz), now);
  if (delayMs !== undefined) {
    if (isTime(delayMs) && isTime(now + delayMs)) {
      return { kind: "at", atMs: Math.ceil(now + delayMs) };
    }
    throw invalid("delayMs", "is not a usable delay", "Give milliseconds, 0 or more.");
  }
  if (at === undefined) throw invalid("cron", "is missing", "Give one of cron, delayMs and at.");

  const atMs = typeof at === "string" ? parseTime(at.trim(), readZone(tz)) : at?.valueOf();
  if (isTime(atMs)) return { kind: "at", atMs: Math.ceil(atMs) };
  const remedy = 'Give a Date, epoch milliseconds, or text like "2030-01-31T09:00".';
  throw invalid("at", "is not a time from 1970 to 9999", remedy);
}

function readCron(expr: string, tz: string, now: number): Timing {
  const timing: Timing = { kind: "cron", expr, tz };
  let reason = "no time to come matches it";
  try {
    // Croner would take text with a colon for a date.
    if (expr.includes(":")) reason = "a colon has no meaning in it";
    else if (firstDue(timing, now) !== undefined) return timing;
  } catch (error) {
    reason = messageOf(error).replace(/^CronPattern: |\.$/g, "");
  }
  throw new HoldfastError("INVALID_CRON", `The cron expression "${expr}" is unusable: ${reason}.`, {
    field: "cron",
    remedy: CRON_EXAMPLE,
  });
}

/** The host's own zone is stored by name too, so that every process computes the same times. */
function readZone(tz: unknown): string {
  const timeZone = optionalText("tz", tz);
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone ?? "UTC";
  } catch {
    throw new HoldfastError("INVALID_TIME_ZONE", `There is no time zone "${timeZone}".`, {
      field: "tz",
      remedy: 'Give an IANA name such as "Europe/Paris".',
    });
  }
}

function parseTime(text: string, tz: string): number | undefined {
  // Croner would otherwise find a date in almost any text that has a digit.
  const [date] = ISO_DATE.exec(text) ?? [];
  if (!date) return undefined;
  try {
    const atMs = new CronDate(text, tz).getTime();
    // It also takes an offset such as +99, which moves the time by days.
    return Math.abs(atMs - Date.parse(`${date}T12:00Z`)) <= MAX_FROM_NOON_MS ? atMs : undefined;
  } catch {
    return undefined;
  }
}

function isTime(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value <= LATEST_MS;
}
