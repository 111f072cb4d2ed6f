interface Range {
  min?: number;
  max?: number;
  minExclusive?: boolean;
  maxExclusive?: boolean;
}

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const INTEGER = /^[+-]?\d+$/;

export function asFiniteNumber(value: unknown): number | undefined {
  return Number.isFinite(value) ? (value as number) : undefined;
}

export function asFiniteNumberInRange(value: unknown, range: Range): number | undefined {
  const { min = -Infinity, max = Infinity } = range;
  const number = asFiniteNumber(value);
  if (number === undefined || number < min || number > max) return undefined;
  const isExcluded =
    (range.minExclusive && number === min) || (range.maxExclusive && number === max);
  return isExcluded ? undefined : number;
}

export function asSafeIntegerInRange(value: unknown, range: Range): number | undefined {
  return Number.isSafeInteger(value) ? asFiniteNumberInRange(value, range) : undefined;
}

export function parseFiniteNumber(value: unknown): number | undefined {
  return asFiniteNumber(numberIn(value, DECIMAL));
}

export { parseFiniteNumber as parseStrictFiniteNumber };

export function parseStrictInteger(value: unknown): number | undefined {
  return asSafeIntegerInRange(numberIn(value, INTEGER), {});
}

export function parseStrictPositiveInteger(value: unknown): number | undefined {
  return asSafeIntegerInRange(parseStrictInteger(value), { min: 1 });
}

export function parseStrictNonNegativeInteger(value: unknown): number | undefined {
  return asSafeIntegerInRange(parseStrictInteger(value), { min: 0 });
}

function numberIn(value: unknown, form: RegExp): unknown {
  return typeof value === "string" && form.test(value.trim()) ? Number(value) : value;
}
