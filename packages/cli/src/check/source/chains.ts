import type { Node } from "@babel/types";
import { type ApiFlow, isWrapper } from "../../migrate/api-flow.js";
import { type Binding, keyName, literalText, type Origin } from "../../migrate/bindings.js";
import { isMember } from "../../migrate/links.js";

/** Where a chain of members begins. */
export type Root =
  | { kind: "module"; specifier: string }
  /** Without `isTraced`, only its name says so. */
  | { kind: "api"; isTraced: boolean };

export interface Chain {
  readonly root: Root;
  readonly path: readonly string[];
}

const API_NAME = /^[#_]?(?:plugin)?api$/i;

/** Says which member of a module or of `api` an expression is, through aliases and patterns. */
export class Chains {
  readonly #flow: ApiFlow;
  readonly #ofBindings = new Map<Binding, Chain | undefined>();
  /** For fields such as `this.api`, whose uses in one file are taken together. */
  readonly #tracedField = apiChain(true);
  readonly #namedField = apiChain(false);

  constructor(flow: ApiFlow) {
    this.#flow = flow;
  }

  of(node: Node): Chain | undefined {
    if (isWrapper(node)) return this.of(node.expression);
    if (node.type === "AwaitExpression") return this.of(node.argument);
    if (node.type === "Identifier") return this.#ofBinding(this.#flow.bindings.find(node));
    if (node.type === "CallExpression") {
      const loads = node.callee.type === "Import" || keyName(node.callee) === "require";
      const specifier = loads && node.arguments[0] && literalText(node.arguments[0]);
      return specifier ? moduleChain(specifier) : undefined;
    }
    if (!isMember(node)) return undefined;
    const key = keyName(node.property, node.computed);
    return memberOf(this.of(node.object), key) ?? this.#ofField(node, key);
  }

  #ofField(node: Node, key: string | undefined): Chain | undefined {
    if (!API_NAME.test(key ?? "")) return undefined;
    const verdict = this.#flow.verdictOn({ kind: "expression", node });
    if (verdict === "other") return undefined;
    return verdict === "api" ? this.#tracedField : this.#namedField;
  }

  #ofBinding(binding: Binding | undefined): Chain | undefined {
    if (!binding) return undefined;
    if (!this.#ofBindings.has(binding)) {
      // Ends the circle in `var a = a.b`.
      this.#ofBindings.set(binding, undefined);
      const [only, other] = binding.origins;
      const alias = only && !other ? this.#ofOrigin(only) : undefined;
      this.#ofBindings.set(binding, alias ?? this.#ofVariable(binding));
    }
    return this.#ofBindings.get(binding);
  }

  #ofVariable({ identifier }: Binding): Chain | undefined {
    const verdict = this.#flow.verdictOn({ kind: "expression", node: identifier });
    const isLikely = verdict === "unknown" && API_NAME.test(identifier.name);
    return verdict === "api" || isLikely ? apiChain(verdict === "api") : undefined;
  }

  #ofOrigin(origin: Origin): Chain | undefined {
    if (origin.kind === "expression") return this.of(origin.node);
    if (origin.kind === "module") return moduleChain(origin.specifier);
    if (origin.kind === "member") return memberOf(this.#ofOrigin(origin.of), origin.key);
    if (origin.kind !== "parameter") return undefined;
    // As in `register({ runtime })`.
    const isPattern = origin.owner.params[origin.index]?.type === "ObjectPattern";
    return isPattern && this.#flow.verdictOn(origin) === "api" ? this.#tracedField : undefined;
  }
}

function apiChain(isTraced: boolean): Chain {
  return { root: { kind: "api", isTraced }, path: [] };
}

export function moduleChain(specifier: string): Chain {
  return { root: { kind: "module", specifier }, path: [] };
}

export function memberOf(chain: Chain | undefined, key: string | undefined): Chain | undefined {
  if (!chain || key === undefined) return undefined;
  // What the plugin's own modules export is no member of the host's.
  if (chain.root.kind === "module" && chain.root.specifier.startsWith(".")) return undefined;
  return { root: chain.root, path: [...chain.path, key] };
}
