import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzz, soup, unlessRefused } from "../../../test-support/fuzz.js";
import { heartbeatSync } from "../src/schedule/heartbeat.js";
import { nextDue, readTiming } from "../src/schedule/timing.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const NOW = Date.UTC(2030, 0, 1);
const REFUSALS = ["INVALID_CRON", "INVALID_SCHEDULE"];
/** Moments at which a zone's clocks go forward or back. */
const SHIFTS = [
  ["UTC", "2032-02-29T00:00Z"],
  ["Europe/Paris", "2030-03-31T01:00Z"],
  ["Europe/Paris", "2030-10-27T01:00Z"],
  ["America/New_York", "2030-03-10T07:00Z"],
  ["America/New_York", "2030-11-03T06:00Z"],
  ["Australia/Lord_Howe", "2030-04-06T15:00Z"],
  ["Australia/Lord_Howe", "2030-10-05T15:30Z"],
  ["America/Havana", "2030-11-03T05:00Z"],
] as const;

const read = (schedule: object, now = NOW) => readTiming(schedule as never, now);

/** A field's text, with the values that it stands for. */
function field(min: number, max: number) {
  const all = Array.from({ length: max - min + 1 }, (_, index) => min + index);
  const value = fc.integer({ min, max });
  const range = fc.tuple(value, value).map((ends) => ends.sort((a, b) => a - b));
  return fc.oneof(
    fc.constant({ text: "*", values: all }),
    fc
      .array(value, { minLength: 1, maxLength: 3 })
      .map((values) => ({ text: values.join(), values })),
    fc.tuple(range, fc.integer({ min: 1, max: 5 })).map(([[low, high], step]) => ({
      text: `${low}-${high}/${step}`,
      values: all.filter((it) => it >= low && it <= high && (it - low) % step === 0),
    })),
  );
}

test("any cron text is refused by its code, or is due in the future", () => {
  const piece = soup(
    ["*", "*", "0", "1", "31", "60", "/", "-", ",", "?", "L", "W", "#", "+", "mon", "FEB"],
    3,
  );
  const fields = fc.array(fc.oneof(fc.constant("*"), fc.constantFrom("*", "2", "30"), piece), {
    minLength: 4,
    maxLength: 7,
  });
  const text = fc.oneof(
    fields.map((all) => all.join(" ")),
    soup(["@", "daily", "@reboot", "@hourly", " "], 3),
  );
  return fuzz(
    600,
    fc.property(text, (cron) => {
      const timing = unlessRefused(REFUSALS, () => read({ cron, tz: "UTC" }));
      if (!timing) return;
      expect(nextDue(timing, NOW, NOW)).toBeGreaterThan(NOW);
    }),
  );
});

test("the next due time is the one that a walk through the calendar finds", () => {
  const fields = fc.tuple(field(0, 59), field(0, 23), field(1, 31), field(1, 12), field(0, 6));
  return fuzz(
    200,
    fc.property(fields, fc.nat(4 * 365 * 24 * 60), (all, minutes) => {
      const [minute, hour, day, month, weekday] = all;
      const now = NOW + minutes * MINUTE + 500;
      const isDueOn = (date: Date) => {
        const days = [
          day.values.includes(date.getUTCDate()),
          weekday.values.includes(date.getUTCDay()),
        ];
        // With both given, either will do.
        const isDay =
          day.text === "*" || weekday.text === "*" ? days.every(Boolean) : days.some(Boolean);
        return isDay && month.values.includes(date.getUTCMonth() + 1);
      };
      const times = hour.values
        .flatMap((h) => minute.values.map((m) => h * HOUR + m * MINUTE))
        .sort((a, b) => a - b);
      let expected: number | undefined;
      const today = now - (now % (24 * HOUR));
      for (let days = 0; days < 5 * 366 && expected === undefined; days++) {
        const midnight = today + days * 24 * HOUR;
        if (!isDueOn(new Date(midnight))) continue;
        expected = times.map((time) => midnight + time).find((at) => at > now);
      }

      const cron = all.map(({ text }) => text).join(" ");
      const timing = unlessRefused(["INVALID_CRON"], () => read({ cron, tz: "UTC" }, now));
      expect(timing && nextDue(timing, now, now)).toBe(expected);
    }),
  );
});

test("while a zone's clocks change, the next due time is still ahead, and within two days", () => {
  const minutes = fc.integer({ min: -150, max: 150 });
  return fuzz(
    300,
    fc.property(
      fc.constantFrom(...SHIFTS),
      minutes,
      field(0, 59),
      field(0, 3),
      ([tz, shift], offset, minute, hour) => {
        const now = Date.parse(shift) + offset * MINUTE;
        const due = nextDue(
          read({ cron: `${minute.text} ${hour.text} * * *`, tz }, now),
          now,
          now,
        )!;
        expect(due).toBeGreaterThan(now);
        expect(due).toBeLessThan(now + 48 * HOUR);
      },
    ),
  );
});

test("a time is read as it is written, and one that no calendar has is refused", () => {
  const twoDigits = (max: number) => fc.nat(max).map((n) => String(n).padStart(2, "0"));
  const date = fc.tuple(twoDigits(13), fc.oneof(twoDigits(32), fc.constantFrom("29", "30", "31")));
  const zone = fc.constantFrom("", "Z", "+02:00", "-05:30");
  return fuzz(
    600,
    fc.property(date, twoDigits(23), twoDigits(61), zone, ([month, day], hour, minute, offset) => {
      const local = `2031-${month}-${day}T${hour}:${minute}`;
      const exists = new Date(`${local}Z`).toJSON()?.startsWith(local);
      const timing = unlessRefused(REFUSALS, () => read({ at: local + offset, tz: "Asia/Tokyo" }));
      expect(timing).toEqual(
        exists ? { kind: "at", atMs: Date.parse(local + (offset || "+09:00")) } : undefined,
      );
    }),
  );
});

test("any text after a date is refused, or gives a time near that date", () => {
  const rest = soup(["T", " ", "09", "9", ":", ":00", ".5", "Z", "+", "-", "02", "pm"], 7);
  return fuzz(
    1000,
    fc.property(rest, (text) => {
      const timing = unlessRefused(REFUSALS, () => read({ at: `2031-05-06${text}`, tz: "UTC" }));
      if (timing?.kind !== "at") return;
      expect(Math.abs(timing.atMs - Date.UTC(2031, 4, 6, 12))).toBeLessThanOrEqual(36 * HOUR);
    }),
  );
});

test("an offset of days is refused", () => {
  expect(() => read({ at: "2031-05-06Z+99", tz: "UTC" })).toThrow("is not a time");
});

/** The heartbeat's interval, 0 if it is off, or the code with which the setting is refused. */
async function heartbeat(every: string) {
  let outcome: number | string = 0;
  const registry = {
    config: { agents: { defaults: { heartbeat: { every } } } },
    clock: { now: () => NOW },
    report: ({ code }) => (outcome = code),
  };
  const jobs = {
    remove() {},
    change: (_id, change) =>
      (outcome = Number(/"everyMs":(\d+)/.exec(JSON.stringify(change()))![1])),
  };
  await heartbeatSync(registry as never, { canonicalKey: (key) => key } as never, jobs as never)();
  return outcome;
}

test("a duration is the sum of its parts, and a stray sign or fraction is refused", () => {
  const units = Object.entries({ s: 1000, M: MINUTE, h: HOUR, " d ": 24 * HOUR });
  const parts = fc.array(fc.tuple(fc.nat(999_999), fc.constantFrom(...units)), {
    minLength: 1,
    maxLength: 4,
  });
  return fuzz(
    300,
    fc.asyncProperty(parts, fc.constantFrom("-", "1.", "1e", "x"), async (all, stray) => {
      const text = all.map(([amount, [unit]]) => amount + unit).join("");
      expect(await heartbeat(text)).toBe(
        all.reduce((sum, [amount, [, ms]]) => sum + amount * ms, 0),
      );
      expect(await heartbeat(stray + text)).toBe("INVALID_SCHEDULE");
    }),
  );
});
