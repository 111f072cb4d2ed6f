// What passes values between functions and files: exports, calls and fields.
import { dirname, join } from "node:path";
import type * as t from "@babel/types";
import { walk } from "../source/syntax.js";
import { type Bindings, keyName, type Origin } from "./bindings.js";

export type Call = t.CallExpression | t.OptionalCallExpression | t.NewExpression;

const ENDING = /\.[cm]?[jt]sx?$/;
const TEST_FILE = /\.(?:test|spec)\.\w+$/;

export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

export function isMember(node: t.Node): node is t.MemberExpression | t.OptionalMemberExpression {
  return node.type === "MemberExpression" || node.type === "OptionalMemberExpression";
}

export class Links {
  /** Without those of tests, which pass stand-ins for the api. */
  readonly calls: Call[] = [];
  /** By file, then by name. `module.exports` is `default`. */
  readonly exports = new Map<t.Node, Map<string, Origin>>();
  /** What is stored under `this.name` in each class. */
  readonly #fields = new Map<t.Node, Map<string, t.Node[]>>();
  readonly #byStem = new Map<string, t.File>();
  readonly #importedStems = new Set<string>();
  readonly #paths = new Map<t.Node, string>();
  readonly #bindings: Bindings;

  constructor(bindings: Bindings) {
    this.#bindings = bindings;
  }

  add(path: string, ast: t.File): void {
    const exported = new Map<string, Origin>();
    this.exports.set(ast, exported);
    this.#paths.set(ast, path);
    this.#byStem.set(path.replace(ENDING, ""), ast);
    walk(ast, (node) => {
      const isCall = /^(?:Call|OptionalCall|New)Expression$/.test(node.type);
      if (isCall && !TEST_FILE.test(path)) this.calls.push(node as Call);
      if (node.type === "ImportDeclaration" && !TEST_FILE.test(path)) {
        this.#importedStems.add(stemOf(path, node.source.value));
      }
      for (const [name, origin] of exportsOf(node)) exported.set(name, origin);
      this.#noteField(node);
    });
  }

  pathOf(node: t.Node): string {
    const file = this.#bindings.around(node, ({ type }) => type === "File");
    return this.#paths.get(file ?? node) ?? "";
  }

  /** The file that a relative import means. TypeScript writes `.js` for a `.ts` file. */
  fileAt(specifier: string, importer: t.Node): t.File | undefined {
    const stem = stemOf(this.pathOf(importer), specifier);
    return this.#byStem.get(stem) ?? this.#byStem.get(join(stem, "index"));
  }

  isImported(ast: t.File): boolean {
    const stem = this.pathOf(ast).replace(ENDING, "");
    return [stem, stem.replace(/[\\/]index$/, "")].some((it) => this.#importedStems.has(it));
  }

  fieldValues(classBody: t.Node, name: string): t.Node[] {
    return this.#fields.get(classBody)?.get(name) ?? [];
  }

  #noteField(node: t.Node): void {
    const [name, value] = fieldOf(node) ?? [];
    if (!name || !value) return;
    const body = this.#bindings.around(node, ({ type }) => type === "ClassBody");
    if (!body) return;
    const fields = this.#fields.get(body) ?? new Map<string, t.Node[]>();
    this.#fields.set(body, fields);
    addTo(fields, name, value);
  }
}

function stemOf(importer: string, specifier: string): string {
  return join(dirname(importer), specifier).replace(ENDING, "");
}

function fieldOf(node: t.Node): [string | undefined, t.Node | null | undefined] | undefined {
  if (node.type === "ClassMethod" || node.type === "ClassPrivateMethod") {
    return node.kind === "get" ? undefined : [keyName(node.key, node.computed), node];
  }
  if (node.type === "ClassProperty") return [keyName(node.key, node.computed), node.value];
  if (node.type === "ClassPrivateProperty") return [keyName(node.key), node.value];
  if (node.type === "TSParameterProperty") return [keyName(node.parameter), node.parameter];
  if (node.type !== "AssignmentExpression" || !isMember(node.left)) return undefined;
  const { object, property, computed } = node.left;
  return object.type === "ThisExpression" ? [keyName(property, computed), node.right] : undefined;
}

function exportsOf(node: t.Node): [string, Origin][] {
  const entry = (name: string | undefined, value: t.Node): [string, Origin][] =>
    name ? [[name, { kind: "expression", node: value }]] : [];

  if (node.type === "ExportDefaultDeclaration") return entry("default", node.declaration);
  if (node.type === "TSExportAssignment") return entry("default", node.expression);
  if (node.type === "AssignmentExpression") {
    const match = /^(?:module\.exports|(?:module\.)?exports\.(\w+))$/.exec(dotted(node.left));
    return match ? entry(match[1] ?? "default", node.right) : [];
  }
  if (node.type !== "ExportNamedDeclaration") return [];

  const { declaration, specifiers, source } = node;
  if (declaration?.type === "VariableDeclaration") {
    return declaration.declarations.flatMap(({ id }) => entry(keyName(id), id));
  }
  if (declaration?.type === "FunctionDeclaration" || declaration?.type === "ClassDeclaration") {
    return entry(declaration.id?.name, declaration);
  }
  return specifiers.flatMap((it): [string, Origin][] => {
    if (it.type !== "ExportSpecifier") return [];
    if (!source) return entry(keyName(it.exported), it.local);
    const of: Origin = { kind: "module", specifier: source.value, importer: node };
    return [[keyName(it.exported) ?? "", { kind: "member", of, key: keyName(it.local) }]];
  });
}

function dotted(node: t.Node): string {
  if (!isMember(node)) return keyName(node) ?? "";
  return `${dotted(node.object)}.${keyName(node.property, node.computed)}`;
}
