const DECIMAL = String.raw`\s*(\d+(?:\.\d+)?)\s*`;
const SIZE = /^\s*(\d+)\s*[x×*]\s*(\d+)\s*$/i;
const RATIO = new RegExp(`^${DECIMAL}:${DECIMAL}$`);
const RESOLUTION = new RegExp(`^${DECIMAL}([kp])\\s*$`, "i");
/** So that 4K and 2160P are the same. */
const LINES_PER_K = 540;
/** Distances closer than this are a tie, whatever rounding made of them. */
const TIE = 1e-9;

export interface Shape {
  width: number;
  height: number;
}

export function parseSize(text: string): Shape | undefined {
  return shapeOf(SIZE.exec(text));
}

export function parseRatio(text: string): Shape | undefined {
  return shapeOf(RATIO.exec(text));
}

/** In lines. */
export function parseResolution(resolution: string): number | undefined {
  const [, number, unit] = RESOLUTION.exec(resolution) ?? [];
  const lines = Number(number) * (unit?.toLowerCase() === "k" ? LINES_PER_K : 1);
  return Number.isFinite(lines) ? lines : undefined;
}

export function nearestRatio(wanted: Shape, ratios: readonly string[]): string | undefined {
  return best(ratios, (ratio) => {
    const shape = parseRatio(ratio);
    return shape && [ratioDistance(shape, wanted)];
  });
}

/** By ratio, then by area. */
export function nearestSize(wanted: Shape, sizes: readonly string[]): string | undefined {
  return best(sizes, (size) => {
    const shape = parseSize(size);
    return shape && [ratioDistance(shape, wanted), logDistance(areaOf(shape), areaOf(wanted))];
  });
}

/** A ratio has no area, so of equally good sizes the first listed wins. */
export function sizeForRatio(wanted: Shape, sizes: readonly string[]): string | undefined {
  return best(sizes, (size) => {
    const shape = parseSize(size);
    return shape && [ratioDistance(shape, wanted)];
  });
}

export function ratioOfSize({ width, height }: Shape): string {
  const divisor = greatestCommonDivisor(width, height);
  return `${width / divisor}:${height / divisor}`;
}

export function nearestResolution(
  wanted: string,
  resolutions: readonly string[],
): string | undefined {
  const lines = parseResolution(wanted);
  return lines === undefined ? undefined : nearestUpward(lines, resolutions, parseResolution);
}

export function nearestDuration(wanted: number, durations: readonly number[]): number | undefined {
  return nearestUpward(wanted, durations, (seconds) => seconds);
}

export function wholeSeconds(seconds: number): number {
  return Math.max(1, Math.round(seconds));
}

function nearestUpward<T>(
  wanted: number,
  values: readonly T[],
  numberOf: (value: T) => number | undefined,
): T | undefined {
  return best(values, (value) => {
    const number = numberOf(value);
    return number === undefined ? undefined : [Math.abs(number - wanted), -number];
  });
}

/** The value with the lowest scores, of which each decides only where the earlier ones tie. */
function best<T>(
  values: readonly T[],
  scoresOf: (value: T) => number[] | undefined,
): T | undefined {
  let leader: { value: T; scores: number[] } | undefined;
  for (const value of values) {
    const scores = scoresOf(value);
    if (scores && (!leader || beats(scores, leader.scores))) leader = { value, scores };
  }
  return leader?.value;
}

function beats(scores: number[], others: number[]): boolean {
  const differences = scores.map((score, index) => score - (others[index] ?? 0));
  return (differences.find((difference) => Math.abs(difference) > TIE) ?? 0) < 0;
}

function shapeOf(match: RegExpExecArray | null): Shape | undefined {
  const shape = { width: Number(match?.[1]), height: Number(match?.[2]) };
  const area = areaOf(shape);
  return area > 0 && Number.isFinite(area) ? shape : undefined;
}

function ratioDistance(a: Shape, b: Shape): number {
  return logDistance(a.width / a.height, b.width / b.height);
}

function logDistance(a: number, b: number): number {
  return Math.abs(Math.log(a / b));
}

function areaOf({ width, height }: Shape): number {
  return width * height;
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}
