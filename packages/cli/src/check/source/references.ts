import type { File, Node } from "@babel/types";
import { type ApiFlow, isWrapper } from "../../migrate/api-flow.js";
import { keyName, literalText } from "../../migrate/bindings.js";
import { isMember } from "../../migrate/links.js";
import { walk } from "../../source/syntax.js";
import { type Chain, Chains, memberOf, moduleChain } from "./chains.js";

/** One place at which the source reaches a member of a module or of `api`. */
export interface Reference extends Chain {
  /** The last name of the path, or a module's specifier. */
  readonly node: Node;
  /** `needed`: it throws if that is undefined. `tested`: it asks whether it is. */
  readonly use: "needed" | "tested" | "read" | "imported";
  /** Inside a `try`, or before a `.catch()`. */
  readonly isCaught: boolean;
}

type Parents = readonly Node[];

const NEVER_RUNS =
  /^ImportDeclaration$|^TS(?:Type(?!Assertion)|Interface|ExpressionWithTypeArguments|DeclareFunction)/;
const TEST = /^(?:IfStatement|ConditionalExpression|WhileStatement)$/;
const OPERATION = /^(?:Unary|Binary|Logical)Expression$/;
const TYPESCRIPT = /\.[cm]?tsx?$/i;

export function referencesIn(path: string, ast: File, flow: ApiFlow): Reference[] {
  const chains = new Chains(flow);
  const references: Reference[] = [];
  const add = (
    chain: Chain | undefined,
    node: Node,
    use: Reference["use"],
    isCaught = false,
  ): void => {
    if (chain) references.push({ ...chain, node, use, isCaught });
  };

  walk(ast, (node, parents) => {
    const source = sourceOf(node);
    if (source) {
      const chain = moduleChain(literalText(source) ?? "");
      add(chain, source, "imported");
      // TypeScript drops an import that is never used, and JavaScript needs it all the same.
      if (node.type === "ImportDeclaration" && !TYPESCRIPT.test(path)) {
        for (const it of node.specifiers.filter((each) => each.type === "ImportSpecifier")) {
          add(memberOf(chain, keyName(it.imported)), it, "imported");
        }
      }
      for (const it of passedOnBy(node)) add(memberOf(chain, keyName(it)), it, "imported");
    }

    const chain = isValue(node, parents) ? chains.of(node) : undefined;
    if (!chain || parents.some(({ type }) => NEVER_RUNS.test(type))) return;
    const imported = importOf(node, flow);
    if (imported) return add(chain, imported, "imported");
    const isCaught = parents.some((parent, index) => catches(parent, parents[index + 1]));
    add(chain, lastNameOf(node), useOf(node, parents), isCaught);
    const parent = parents.at(-1);
    if (parent?.type === "BinaryExpression" && parent.operator === "in") {
      add(memberOf(chain, literalText(parent.left)), parent.left, "tested");
    }
  });
  return references;
}

/** The module that an `import` or `export` statement loads. */
function sourceOf(node: Node): Node | null | undefined {
  if (node.type === "ImportDeclaration") return node.importKind === "type" ? null : node.source;
  const isExport = node.type === "ExportNamedDeclaration" || node.type === "ExportAllDeclaration";
  return isExport && node.exportKind !== "type" ? node.source : null;
}

function passedOnBy(node: Node): Node[] {
  if (node.type !== "ExportNamedDeclaration") return [];
  return node.specifiers.flatMap((it) =>
    it.type === "ExportSpecifier" && it.exportKind !== "type" ? [it.local] : [],
  );
}

/** The part of an `import` statement that gives one export this name. */
function importOf(node: Node, { bindings }: ApiFlow): Node | undefined {
  const binding = node.type === "Identifier" ? bindings.find(node) : undefined;
  const parent = binding && bindings.parentOf(binding.identifier);
  return parent && /^Import(?:Default)?Specifier$/.test(parent.type) ? parent : undefined;
}

function lastNameOf(node: Node): Node {
  if (node.type === "CallExpression") return node.arguments[0] ?? node;
  return isMember(node) ? node.property : node;
}

/** Whether the node is an expression, and not a key or a name being declared. */
function isValue(node: Node, parents: Parents): boolean {
  const parent = parents.at(-1);
  const mayBeChain = node.type === "Identifier" || node.type === "CallExpression" || isMember(node);
  if (!parent || !mayBeChain) return false;
  if (parent.type === "ExportSpecifier") {
    const statement = parents.at(-2) as { exportKind?: string; source?: unknown };
    const isType = parent.exportKind === "type" || statement.exportKind === "type";
    return parent.local === node && !statement.source && !isType;
  }
  const isName = ["key", "property", "id"].some((it) => Reflect.get(parent, it) === node);
  return !isName || Reflect.get(parent, "computed") === true;
}

function useOf(start: Node, parents: Parents): Reference["use"] {
  const index = parents.findLastIndex((it) => !isWrapper(it) && it.type !== "AwaitExpression");
  const parent = parents[index] as Node;
  const node = parents[index + 1] ?? start;
  const is = (part: string): boolean => Reflect.get(parent, part) === node;

  if (is("callee") || is("object")) return Reflect.get(parent, "optional") ? "tested" : "needed";
  if (parent.type === "VariableDeclarator" && parent.id.type === "ObjectPattern") return "needed";
  // A default, or a member that the plugin sets itself.
  const isProvided = parent.type.startsWith("Assignment") && is("left");
  const isTest = OPERATION.test(parent.type) || (TEST.test(parent.type) && is("test"));
  return isTest || isProvided ? "tested" : "read";
}

function catches(parent: Node, child: Node | undefined): boolean {
  if (parent.type === "TryStatement") return parent.block === child && Boolean(parent.handler);
  return isMember(parent) && keyName(parent.property) === "catch";
}
