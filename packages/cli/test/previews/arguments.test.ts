import { expect, test } from "vitest";
import { fieldsOf, hoursOf, pullOf, sampleRateOf } from "../../src/previews/arguments.js";

test("a rate is the same however it is typed", () => {
  const quarters = ["0.25", ".25", "0,25", "0,250", "25%", " 25 % ", "25,0%"];
  expect(quarters.filter((typed) => sampleRateOf(typed) !== 0.25)).toEqual([]);
  expect(sampleRateOf("0.7%")).toBe(0.007);
  expect(sampleRateOf("100%")).toBe(1);
});

test.for(["25", "0", "-0.1", "101%", "%", "", "half", "1,000", "Infinity"])(
  'PV-14: "%s" is no rate',
  (typed) => {
    expect(() => sampleRateOf(typed)).toThrow(/--sample-rate must be .* 0\.25 or 25%/);
  },
);

test("fields may be split by commas, spaces or repeats, and keep the spaces in a name", () => {
  const fields = fieldsOf(["Email, Phone", "Fax,", " Home Address "]);
  expect(fields).toEqual(["Email", "Phone", "Fax", "Home Address"]);
});

test("hours may have a unit or a decimal comma, but nothing is guessed", () => {
  expect(["48", "48h", "1,5", "2d", "1,000"].map(hoursOf)).toEqual([48, 48, 1.5, NaN, NaN]);
});

test("PV-14: a pull request's number is a positive integer", () => {
  expect(pullOf({ repo: "a/b", number: " #482" })).toEqual({ repo: "a/b", number: 482 });
  for (const number of ["0", "-1", "1.5", "1e3", ""]) {
    expect(() => pullOf({ repo: "a/b", number })).toThrow("--number must be");
  }
});
