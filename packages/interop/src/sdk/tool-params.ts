import { parseBooleanValue } from "./string-coerce-runtime.js";

type Params = Readonly<Record<string, unknown>>;

interface ParamOptions {
  required?: boolean;
  /** Names the parameter in the error, in place of its key. */
  label?: string;
}

interface NumberOptions extends ParamOptions {
  /** Drops the fraction. */
  integer?: boolean;
  /** Text must be a number and nothing else, so `"12px"` counts as absent. */
  strict?: boolean;
  positiveInteger?: boolean;
  nonNegativeInteger?: boolean;
}

export function readStringParam(
  params: Params,
  key: string,
  options: ParamOptions & { trim?: boolean; allowEmpty?: boolean } = {},
): string | undefined {
  return read(params, key, options, (raw) => {
    if (typeof raw !== "string") return undefined;
    const text = options.trim === false ? raw : raw.trim();
    return text !== "" || options.allowEmpty ? text : undefined;
  });
}

export function readNumberParam(
  params: Params,
  key: string,
  options: NumberOptions = {},
): number | undefined {
  const parse = options.strict ? Number : Number.parseFloat;
  const number = read(params, key, options, (raw) => {
    const parsed = typeof raw === "string" && raw.trim() !== "" ? parse(raw) : raw;
    return Number.isFinite(parsed) ? (parsed as number) : undefined;
  });
  if (number === undefined) return undefined;
  if (options.positiveInteger || options.nonNegativeInteger) {
    const least = options.positiveInteger ? 1 : 0;
    return Number.isSafeInteger(number) && number >= least ? number : undefined;
  }
  return options.integer ? Math.trunc(number) : number;
}

/** Also reads the texts `true` and `false`. */
export function readBooleanParam(params: Params, key: string): boolean | undefined {
  return read(params, key, {}, (raw) =>
    parseBooleanValue(raw, { truthy: ["true"], falsy: ["false"] }),
  );
}

/** One string counts as a list of one. */
export function readStringArrayParam(
  params: Params,
  key: string,
  options: ParamOptions = {},
): string[] | undefined {
  return read(params, key, options, (raw) => {
    const texts = [raw].flat().flatMap((item) => (typeof item === "string" && item.trim()) || []);
    return texts.length > 0 ? texts : undefined;
  });
}

/** Models often spell `maxResults` as `max_results`, so both are read. */
function read<T>(
  params: Params,
  key: string,
  { required, label = key }: ParamOptions,
  convert: (raw: unknown) => T | undefined,
): T | undefined {
  const snakeCase = key.replace(/(?<=[a-z0-9])[A-Z]/g, "_$&").toLowerCase();
  const value = convert(Object.hasOwn(params, key) ? params[key] : params[snakeCase]);
  if (value === undefined && required) throw new Error(`${label} required`);
  return value;
}

/** Tells whether an action is on. One that `actions` does not name is, unless the caller says. */
export function createActionGate(
  actions: Readonly<Record<string, boolean | undefined>> | undefined,
): (key: string, byDefault?: boolean) => boolean {
  return (key, byDefault = true) => actions?.[key] ?? byDefault;
}
