// Follows a plugin's `api` from its entry function through variables, calls, fields and files.
import type * as t from "@babel/types";
import { type Binding, Bindings, isFunction, keyName, type Origin } from "./bindings.js";
import { addTo, type Call, isMember, Links } from "./links.js";

export type Verdict = "api" | "other" | "unknown";
/** A node is a function, class, object literal or file of the plugin's own. */
type Value = Verdict | t.Node;

const API_NAME = /^_?(?:plugin)?api$/i;
const API_TYPE = /PluginApi$/;
const GLOBAL_OBJECT = /^global(?:This)?$/;
const PATH_ALIAS = /^(?:[@~]\/|#)/;
const ENTRY_NAMES = ["register", "activate"];
const WRAPPERS = /^(?:TS(?:As|Satisfies|NonNull)Expression|TSTypeAssertion|Parenthesized\w+)$/;

export class ApiFlow {
  readonly bindings = new Bindings();
  readonly #links = new Links(this.bindings);
  readonly #callers = new Map<t.Node, Call[]>();
  readonly #entries = new Set<Value>();
  /** For one question, so that a cycle ends and nothing is worked out twice. */
  readonly #answers = new Map<Binding | Origin | t.Node, Value[]>();

  constructor(files: ReadonlyMap<string, t.File>) {
    for (const [path, ast] of files) {
      this.bindings.add(ast);
      this.#links.add(path, ast);
    }
    const targets = this.#links.calls.map((call) => [call, this.#valuesOf(call.callee)] as const);
    for (const [call, values] of targets) {
      for (const target of values.flatMap((value) => this.#calledBy(value))) {
        if (typeof target !== "string") addTo(this.#callers, target, call);
      }
    }
    for (const ast of files.values()) this.#findEntries(ast);
  }

  verdictOn(origin: Origin): Verdict {
    this.#answers.clear();
    const verdicts = new Set(this.#resolve(origin).map((value) => this.#verdictOf(value)));
    const [only = "unknown"] = verdicts;
    return verdicts.size > 1 ? "unknown" : only;
  }

  #verdictOf(value: Value): Verdict {
    if (typeof value === "string") return value;
    const spreads = value.type === "ObjectExpression" ? value.properties : [];
    return spreads.some(({ type }) => type === "SpreadElement") ? "unknown" : "other";
  }

  #calledBy(value: Value): Value[] {
    const isClass =
      typeof value !== "string" && value.type.startsWith("Class") && !isFunction(value);
    return isClass ? this.#member(value, "constructor") : [value];
  }

  #findEntries(ast: t.File): void {
    const exported = this.#links.exports.get(ast)?.get("default");
    const written = exported ? this.#resolve(exported) : [];
    // As in `export default definePlugin({ register })`.
    const wrapped = exported?.kind === "expression" ? this.#wrappedBy(exported.node) : [];
    for (const value of [ast, ...written, ...wrapped]) {
      if (typeof value === "string") continue;
      // What the plugin imports itself is a helper or a component.
      if (isFunction(value) && written.includes(value) && this.#links.isImported(ast)) continue;
      const found = isFunction(value)
        ? [value]
        : ENTRY_NAMES.flatMap((name) => this.#member(value, name));
      // One that the plugin calls itself gets what its callers pass.
      for (const it of found) if (!this.#callers.has(it as t.Node)) this.#entries.add(it);
    }
  }

  #wrappedBy(node: t.Node): Value[] {
    const origins = node.type === "Identifier" ? this.bindings.find(node)?.origins : undefined;
    const [first] = origins ?? [];
    const call = unwrapped(first?.kind === "expression" ? first.node : node);
    if (call.type !== "CallExpression" || !call.arguments[0]) return [];
    const callee = isMember(call.callee) ? call.callee.property : call.callee;
    return /plugin/i.test(keyName(callee) ?? "") ? this.#valuesOf(call.arguments[0]) : [];
  }

  #once(key: Binding | Origin | t.Node, work: () => Value[]): Value[] {
    if (!this.#answers.has(key)) {
      this.#answers.set(key, []);
      this.#answers.set(key, [...new Set(work())]);
    }
    return this.#answers.get(key) ?? [];
  }

  #resolve(origin: Origin): Value[] {
    return this.#once(origin, () => {
      if (origin.kind === "expression") return this.#valuesOf(origin.node);
      if (origin.kind === "parameter") return this.#argumentsFor(origin.owner, origin.index);
      if (origin.kind === "module") return [this.#module(origin.specifier, origin.importer)];
      if (origin.kind === "unknown") return ["unknown"];
      return this.#resolve(origin.of).flatMap((value) => this.#member(value, origin.key));
    });
  }

  #module(specifier: string, importer: t.Node): Value {
    if (!specifier.startsWith(".")) return PATH_ALIAS.test(specifier) ? "unknown" : "other";
    return this.#links.fileAt(specifier, importer) ?? "unknown";
  }

  #argumentsFor(owner: t.Function, index: number): Value[] {
    const position = keyName(owner.params[0] ?? owner) === "this" ? index - 1 : index;
    if (position === 0 && this.#entries.has(owner)) return ["api"];
    const calls = this.#callers.get(owner);
    if (!calls) return ["unknown"];
    return calls.flatMap((call) => {
      const upToIt = call.arguments.slice(0, position + 1);
      if (upToIt.some(({ type }) => type === "SpreadElement")) return ["unknown"];
      return upToIt[position] ? this.#valuesOf(upToIt[position]) : [];
    });
  }

  #valuesOf(written: t.Node): Value[] {
    const node = unwrapped(written);
    if (isMember(node)) {
      const key = keyName(node.property, node.computed);
      return this.#once(node, () =>
        this.#valuesOf(node.object).flatMap((value) => this.#member(value, key)),
      );
    }
    if (isFunction(node) || /^(?:Class|Object)(?:Expression|Declaration)$/.test(node.type)) {
      return [node];
    }
    if (node.type === "Identifier") return this.#variable(node);
    if (node.type === "ThisExpression") return [this.#ownerOfThis(node)];
    if (node.type === "NullLiteral") return [];
    if (node.type === "AwaitExpression") return this.#valuesOf(node.argument);
    if (node.type === "LogicalExpression") {
      return [node.left, node.right].flatMap((it) => this.#valuesOf(it));
    }
    if (node.type === "ConditionalExpression") {
      return [node.consequent, node.alternate].flatMap((it) => this.#valuesOf(it));
    }
    if (node.type === "NewExpression") {
      return keyName(node.callee) === "Proxy" ? ["unknown"] : this.#valuesOf(node.callee);
    }
    if (node.type === "CallExpression" && keyName(node.callee) === "require") {
      const [specifier] = node.arguments;
      if (specifier?.type === "StringLiteral") return [this.#module(specifier.value, node)];
    }
    return ["unknown"];
  }

  #variable(identifier: t.Identifier): Value[] {
    const binding = this.bindings.find(identifier);
    if (!binding && GLOBAL_OBJECT.test(identifier.name)) return ["unknown"];
    if (!binding) return identifier.name === "undefined" ? [] : ["other"];
    return this.#once(binding, () => {
      const type = typeNameOf(binding.identifier);
      if (API_TYPE.test(type)) return ["api"];
      const values = binding.origins.flatMap((origin) => this.#resolve(origin));
      // The name decides only for a parameter of which nothing else is known.
      const isParameter = binding.origins.every(({ kind }) => kind === "parameter");
      const isNamedSo = isParameter && !type && API_NAME.test(identifier.name);
      const isUnseen = binding.origins.every(
        (it) =>
          it.kind === "parameter" && !this.#callers.has(it.owner) && !this.#isCallback(it.owner),
      );
      return isNamedSo && isUnseen ? ["api"] : values;
    });
  }

  #isCallback(node: t.Node): boolean {
    return /(?:Call|New)Expression$/.test(this.bindings.parentOf(node)?.type ?? "");
  }

  #ownerOfThis(node: t.Node): Value {
    const holder = this.bindings.around(
      node,
      (it) => it.type === "ClassBody" || (isFunction(it) && it.type !== "ArrowFunctionExpression"),
    );
    if (!holder || holder.type.startsWith("Function")) return "unknown";
    const isOwner = ({ type }: t.Node): boolean => /^(?:Class|Object)(?:Expr|Decl)/.test(type);
    return this.bindings.around(holder, isOwner) ?? "unknown";
  }

  #member(value: Value, key: string | undefined): Value[] {
    if (value === "api" || value === "other") return ["other"];
    if (value === "unknown" || key === undefined) return ["unknown"];
    if (value.type === "File") {
      const exported = this.#links.exports.get(value);
      const named = exported?.get(key);
      if (named) return this.#resolve(named);
      const whole = exported?.get("default");
      return whole ? this.#resolve(whole).flatMap((it) => this.#member(it, key)) : ["unknown"];
    }
    const nodes = this.#stored(value, key);
    // One that starts as `null` is filled in from somewhere that is not followed.
    const values = nodes.flatMap((it) => this.#valuesOf(it));
    return values.length > 0 ? values : ["unknown"];
  }

  #stored(owner: t.Node, key: string): t.Node[] {
    if (owner.type === "ClassDeclaration" || owner.type === "ClassExpression") {
      return this.#links.fieldValues(owner.body, key);
    }
    if (owner.type !== "ObjectExpression") return [];
    return owner.properties.flatMap((it): t.Node[] => {
      if (it.type === "SpreadElement" || keyName(it.key, it.computed) !== key) return [];
      if (it.type === "ObjectProperty") return [it.value];
      return it.kind === "method" ? [it] : [];
    });
  }
}

export function isWrapper(node: t.Node): node is t.TSAsExpression {
  return WRAPPERS.test(node.type);
}

function unwrapped(node: t.Node): t.Node {
  return isWrapper(node) ? unwrapped(node.expression) : node;
}

function typeNameOf({ typeAnnotation }: t.Identifier): string {
  const type = typeAnnotation?.type === "TSTypeAnnotation" ? typeAnnotation.typeAnnotation : null;
  if (type?.type !== "TSTypeReference") return "";
  const { typeName } = type;
  return typeName.type === "Identifier" ? typeName.name : typeName.right.name;
}
