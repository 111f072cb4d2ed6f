import { type AST, RegExpParser } from "@eslint-community/regexpp";

/** An ordinary pattern takes a few steps for each character of a path, which has 8,192 at most. */
const MAX_STEPS = 400_000;

type Positions = ReadonlySet<number>;

/**
 * Answers as `new RegExp(pattern, "u").test(path)` would. The browser's own engine backtracks, so
 * a careless pattern and a long link could freeze the page; this follows every way at once.
 * A pattern that does not parse, has a backreference or runs out of steps matches nothing.
 */
export function matchesPath(pattern: string, path: string): boolean {
  try {
    const tree = new RegExpParser().parsePattern(pattern, 0, pattern.length, { unicode: true });
    return new Search(path).anywhere(tree).size > 0;
  } catch {
    return false;
  }
}

/** Each method gives the positions at which a node can end, having begun at any of `from`. */
class Search {
  readonly #path: string;
  readonly #atoms = new Map<AST.Element, RegExp>();
  #steps = 0;

  constructor(path: string) {
    this.#path = path;
  }

  anywhere(node: AST.Alternative["parent"]): Positions {
    return this.#either(node, new Set(Array(this.#path.length + 1).keys()));
  }

  #either({ alternatives }: AST.Alternative["parent"], from: Positions): Positions {
    const all = new Set<number>();
    for (const { elements } of alternatives) {
      const ends = elements.reduce((positions, element) => this.#ends(element, positions), from);
      this.#spend(ends.size);
      for (const end of ends) all.add(end);
    }
    return all;
  }

  #ends(node: AST.Element, from: Positions): Positions {
    if (from.size === 0) return from;
    this.#spend(from.size);
    if (node.type === "Backreference") throw new RangeError("A backreference needs backtracking.");
    if (node.type === "Quantifier") return this.#repeat(node, from);
    if (node.type === "Group" || node.type === "CapturingGroup") return this.#either(node, from);
    if (node.type === "Assertion" && "alternatives" in node) return this.#lookAround(node, from);
    return this.#atom(node, from);
  }

  #repeat({ element, min, max }: AST.Quantifier, from: Positions): Positions {
    let front = from;
    for (let count = 0; count < min && front.size > 0; count++) front = this.#ends(element, front);
    const reached = new Set(front);
    for (let count = min; count < max && front.size > 0; count++) {
      front = new Set([...this.#ends(element, front)].filter((end) => !reached.has(end)));
      for (const end of front) reached.add(end);
    }
    return reached;
  }

  #lookAround(node: AST.LookaroundAssertion, from: Positions): Positions {
    const behind = node.kind === "lookbehind" ? this.anywhere(node) : undefined;
    const holds = (at: number): boolean =>
      behind ? behind.has(at) : this.#either(node, new Set([at])).size > 0;
    return new Set([...from].filter((at) => holds(at) !== node.negate));
  }

  /** One character or boundary, which the browser's engine matches without backtracking. */
  #atom(node: AST.Element, from: Positions): Positions {
    const atom = this.#atoms.get(node) ?? new RegExp(node.raw, ignoresCase(node) ? "iuy" : "uy");
    this.#atoms.set(node, atom);
    const ends = new Set<number>();
    for (const at of from) {
      atom.lastIndex = at;
      if (atom.test(this.#path)) ends.add(atom.lastIndex);
    }
    return ends;
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw new RangeError("The pattern takes too many steps.");
  }
}

/** Whether a node lies in a group such as `(?i:…)`. */
function ignoresCase(node: AST.Node | null): boolean {
  if (!node) return false;
  const modifiers = node.type === "Group" ? node.modifiers : null;
  if (modifiers?.remove?.ignoreCase) return false;
  return modifiers?.add.ignoreCase === true || ignoresCase(node.parent);
}
