// Which declaration a name refers to, and everything that is ever assigned to it.
import type * as t from "@babel/types";
import { walk } from "../source/syntax.js";

/** Where a value comes from. */
export type Origin =
  | { kind: "expression"; node: t.Node }
  | { kind: "parameter"; owner: t.Function; index: number }
  | { kind: "member"; of: Origin; key: string | undefined }
  | { kind: "module"; specifier: string; importer: t.Node }
  | { kind: "unknown" };

export interface Binding {
  readonly identifier: t.Identifier;
  readonly origins: Origin[];
}

const UNKNOWN: Origin = { kind: "unknown" };
const FUNCTIONS = /^(?:Function(?:Declaration|Expression)|ArrowFunctionExpression|\w+Method)$/;
const BLOCKS = /^(?:Program|\w*Block(?:Statement)?|For\w*Statement|SwitchStatement|CatchClause)$/;

export function isFunction(node: t.Node): node is t.Function {
  return FUNCTIONS.test(node.type) && "body" in node;
}

/** The text of a string literal, or of a template without holes. */
export function literalText(node: t.Node): string | undefined {
  if (node.type === "StringLiteral") return node.value;
  const isPlain = node.type === "TemplateLiteral" && node.expressions.length === 0;
  return isPlain ? (node.quasis[0]?.value.cooked ?? undefined) : undefined;
}

export function keyName(key: t.Node, computed?: boolean | null): string | undefined {
  if (key.type === "PrivateName") return `#${key.id.name}`;
  return key.type === "Identifier" && !computed ? key.name : literalText(key);
}

export class Bindings {
  /** What each `{ ... }` pattern takes apart. */
  readonly patterns = new Map<t.ObjectPattern, Origin>();
  readonly #parents = new Map<t.Node, t.Node>();
  readonly #scopes = new Map<t.Node, Map<string, Binding>>();

  add(ast: t.File): void {
    const assignments: t.AssignmentExpression[] = [];
    walk(ast, (node, parents) => {
      const parent = parents.at(-1);
      if (parent) this.#parents.set(node, parent);
      if (node.type === "AssignmentExpression") assignments.push(node);
      else this.#declareIn(node);
    });
    // Last, since a variable may be declared below its assignment.
    for (const { left, right } of assignments) {
      this.#spread(left, { kind: "expression", node: right }, (name) => this.find(name));
    }
  }

  parentOf(node: t.Node): t.Node | undefined {
    return this.#parents.get(node);
  }

  /** The innermost node around this one that passes the test. */
  around(node: t.Node, test: (node: t.Node) => boolean): t.Node | undefined {
    let above = this.parentOf(node);
    while (above && !test(above)) above = this.parentOf(above);
    return above;
  }

  find(identifier: t.Identifier): Binding | undefined {
    const { name } = identifier;
    const scope = this.around(identifier, (it) => this.#scopes.get(it)?.has(name) === true);
    return scope && this.#scopes.get(scope)?.get(name);
  }

  #declareIn(node: t.Node): void {
    const block = (): t.Node | undefined => this.around(node, (it) => BLOCKS.test(it.type));
    if (isFunction(node)) {
      node.params.forEach((parameter, index) => {
        this.#declare(node, parameter, { kind: "parameter", owner: node, index });
      });
    }
    if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration") {
      if (node.id) this.#declare(block(), node.id, { kind: "expression", node });
    } else if (node.type === "CatchClause" && node.param) {
      this.#declare(node, node.param, UNKNOWN);
    } else if (node.type === "VariableDeclaration") {
      const hoisted = (it: t.Node): boolean => isFunction(it) || it.type === "Program";
      const scope = node.kind === "var" ? this.around(node, hoisted) : block();
      const isLoop = /^For(?:In|Of)/.test(this.parentOf(node)?.type ?? "");
      for (const { id, init } of node.declarations) {
        if (init) this.#declare(scope, id, { kind: "expression", node: init });
        else this.#declare(scope, id, isLoop ? UNKNOWN : undefined);
      }
    } else if (node.type === "ImportDeclaration") {
      const of: Origin = { kind: "module", specifier: node.source.value, importer: node };
      for (const it of node.specifiers) {
        const key = it.type === "ImportSpecifier" ? keyName(it.imported) : "default";
        const isWhole = it.type === "ImportNamespaceSpecifier";
        this.#declare(block(), it.local, isWhole ? of : { kind: "member", of, key });
      }
    }
  }

  #declare(scope: t.Node | undefined, target: t.Node, origin: Origin | undefined): void {
    if (!scope) return;
    const names = this.#scopes.get(scope) ?? new Map<string, Binding>();
    this.#scopes.set(scope, names);
    this.#spread(target, origin, (identifier) => {
      if (!names.has(identifier.name)) names.set(identifier.name, { identifier, origins: [] });
      return names.get(identifier.name);
    });
  }

  /** Gives each name in a pattern its part of the value. */
  #spread(
    target: t.Node,
    origin: Origin | undefined,
    bindingOf: (identifier: t.Identifier) => Binding | undefined,
  ): void {
    const into = (part: t.Node, from: Origin | undefined): void => {
      this.#spread(part, from, bindingOf);
    };
    if (target.type === "Identifier") {
      const binding = bindingOf(target);
      if (origin) binding?.origins.push(origin);
    } else if (target.type === "AssignmentPattern") into(target.left, origin);
    else if (target.type === "TSParameterProperty") into(target.parameter, origin);
    else if (target.type === "RestElement") into(target.argument, UNKNOWN);
    else if (target.type === "ArrayPattern") {
      for (const element of target.elements) if (element) into(element, UNKNOWN);
    } else if (target.type === "ObjectPattern") {
      const of = origin ?? UNKNOWN;
      this.patterns.set(target, of);
      for (const it of target.properties) {
        if (it.type === "RestElement") into(it, UNKNOWN);
        else into(it.value, { kind: "member", of, key: keyName(it.key, it.computed) });
      }
    }
  }
}
