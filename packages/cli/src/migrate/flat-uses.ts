import type * as t from "@babel/types";
import { FLAT_API_RECORD } from "@holdfast/host";
import { walk } from "../source/syntax.js";
import { ApiFlow, isWrapper } from "./api-flow.js";
import { keyName, literalText, type Origin } from "./bindings.js";
import { isMember } from "./links.js";

/** Replaces the text from `start` up to `end`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

export interface FlatUse {
  name: string;
  /** Its path under `api`, such as `runContext.setRunContext`. */
  replacement: string;
  line: number;
  column: number;
  /** False if the object that it is taken from may not be the api. */
  certain: boolean;
  /** The edits that move it over, or a phrase that says why that takes a person. */
  fix: Edit[] | string;
}

/** A place that takes a member with a flat alias's name from some object. */
interface Candidate {
  name: string;
  key: t.Node;
  receiver: Origin;
  fix(namespace: string[]): FlatUse["fix"];
}

const NAMESPACES: ReadonlyMap<string, string> = new Map(Object.entries(FLAT_API_RECORD.namespaces));

export function mentionsFlatName(text: string): boolean {
  return [...NAMESPACES.keys()].some((name) => text.includes(name));
}

/** Give a `flow` of all the plugin's files, to have the api followed from one to another. */
export function findFlatUses(
  ast: t.File,
  flow: ApiFlow = new ApiFlow(new Map([["index.js", ast]])),
): FlatUse[] {
  const candidates: Candidate[] = [];
  const computed: (t.MemberExpression | t.OptionalMemberExpression)[] = [];
  let nameInText: string | undefined;
  walk(ast, (node) => {
    candidates.push(...candidatesAt(node, flow).filter(({ name }) => NAMESPACES.has(name)));
    if (isMember(node) && keyName(node.property, node.computed) === undefined) computed.push(node);
    if (isLooseName(node, flow)) nameInText ??= literalText(node);
  });

  for (const { object, property } of nameInText ? computed : []) {
    const receiver = expression(object);
    if (flow.verdictOn(receiver) !== "api") continue;
    const fix = (): string => "the member's name is computed, and may be this one";
    candidates.push({ name: nameInText ?? "", key: property, receiver, fix });
  }
  return candidates
    .flatMap((candidate) => useOf(candidate, flow))
    .sort((a, b) => a.line - b.line || a.column - b.column);
}

function useOf(candidate: Candidate, flow: ApiFlow): FlatUse[] {
  const { name, key, receiver } = candidate;
  const namespace = NAMESPACES.get(name)?.split(".") ?? [];
  const verdict = flow.verdictOn(receiver);
  if (verdict === "other") return [];
  if (verdict === "unknown" && lastNameOf(receiver) === namespace.at(-1)) return [];

  const certain = verdict === "api";
  const fix = certain ? candidate.fix(namespace) : "the object may or may not be the plugin's api";
  const { line = 1, column = 0 } = key.loc?.start ?? {};
  const replacement = [...namespace, name].join(".");
  return [{ name, replacement, line, column: column + 1, certain, fix }];
}

function candidatesAt(node: t.Node, flow: ApiFlow): Candidate[] {
  const candidate = (
    key: t.Node,
    name: string | undefined,
    receiver: Origin,
    fix: Candidate["fix"],
  ): Candidate[] => (name ? [{ name, key, receiver, fix }] : []);

  if (isMember(node)) {
    const { object, property, computed } = node;
    return candidate(property, keyName(property, computed), expression(object), (namespace) =>
      fixMember(node, namespace, flow),
    );
  }
  if (node.type === "TSQualifiedName") {
    return candidate(node.right, node.right.name, expression(node.left), (namespace) => [
      insertion(node.right.start, `${namespace.join(".")}.`),
    ]);
  }
  if (node.type === "BinaryExpression" && node.operator === "in") {
    return candidate(node.left, literalText(node.left), expression(node.right), (namespace) =>
      fixInTest(node.right, namespace),
    );
  }
  if (node.type !== "ObjectPattern") return [];
  const receiver = flow.bindings.patterns.get(node) ?? { kind: "unknown" };
  return node.properties.flatMap((it) =>
    it.type === "RestElement"
      ? []
      : candidate(it.key, keyName(it.key, it.computed), receiver, (namespace) =>
          fixProperty(node, it, namespace),
        ),
  );
}

function fixMember(
  member: t.MemberExpression | t.OptionalMemberExpression,
  namespace: string[],
  flow: ApiFlow,
): FlatUse["fix"] {
  let used: t.Node = member;
  let parent = flow.bindings.parentOf(used);
  while (parent && isWrapper(parent)) [used, parent] = [parent, flow.bindings.parentOf(parent)];
  if (parent && isWrittenTo(used, parent, flow)) return "it is assigned to or deleted";

  // A feature test must not throw on a host that lacks the whole namespace.
  const isTest = parent !== undefined && isFeatureTest(used, parent);
  const { property, computed } = member;
  if (!computed) {
    return [insertion(property.start, namespace.map((it) => it + (isTest ? "?." : ".")).join(""))];
  }
  if (property.extra?.parenthesized) return "its key is in parentheses";
  const quote = (property.extra?.raw as string | undefined)?.[0] ?? "`";
  const steps = namespace.map((it) => `${quote}${it}${quote}]${isTest ? "?." : ""}[`);
  return [insertion(property.start, steps.join(""))];
}

function isWrittenTo(node: t.Node, parent: t.Node, flow: ApiFlow): boolean {
  if (parent.type === "UnaryExpression") return parent.operator === "delete";
  if (parent.type === "ObjectProperty") {
    return flow.bindings.parentOf(parent)?.type === "ObjectPattern";
  }
  if (/^(?:Assignment|For(?:In|Of))/.test(parent.type)) {
    return "left" in parent && parent.left === node;
  }
  return /^(?:UpdateExpression|ArrayPattern|RestElement)$/.test(parent.type);
}

/** Anything but a plain call: a method that is only read may be tested later. */
function isFeatureTest(node: t.Node, parent: t.Node): boolean {
  if (isMember(parent)) return parent.optional === true;
  if (parent.type === "OptionalCallExpression") return parent.callee !== node || parent.optional;
  if (parent.type === "CallExpression") return keyName(parent.callee) === "Boolean";
  return /^(?:Unary|Binary|Logical|Conditional|If|While|VariableDeclarator)/.test(parent.type);
}

function fixInTest(object: t.Node, namespace: string[]): FlatUse["fix"] {
  const isSimple = object.type === "Identifier" || isMember(object);
  if (!isSimple) return "the tested object is not a plain name";
  return [insertion(object.start, "("), insertion(object.end, `.${namespace.join("?.")} ?? {})`)];
}

function fixProperty(
  pattern: t.ObjectPattern,
  property: t.ObjectProperty,
  namespace: string[],
): FlatUse["fix"] {
  if (pattern.properties.some(({ type }) => type === "RestElement")) {
    return "the pattern has a rest element, which would lose the namespace";
  }
  if (property.value.type === "AssignmentPattern") return "it has a default value";
  return [
    insertion(property.start, namespace.map((it) => `${it}: { `).join("")),
    insertion(property.end, " }".repeat(namespace.length)),
  ];
}

/** An alias's name in a string that could become a computed key. */
function isLooseName(node: t.Node, flow: ApiFlow): boolean {
  if (!NAMESPACES.has(literalText(node) ?? "")) return false;
  const parent = flow.bindings.parentOf(node);
  return !parent || !(isMember(parent) || parent.type === "BinaryExpression");
}

function lastNameOf(origin: Origin): string | undefined {
  if (origin.kind === "member") return origin.key;
  if (origin.kind !== "expression") return undefined;
  const { node } = origin;
  if (isWrapper(node)) return lastNameOf(expression(node.expression));
  if (node.type === "LogicalExpression") return lastNameOf(expression(node.left));
  if (node.type === "TSQualifiedName") return node.right.name;
  return isMember(node) ? keyName(node.property, node.computed) : keyName(node);
}

function expression(node: t.Node): Origin {
  return { kind: "expression", node };
}

function insertion(at: number | null | undefined, text: string): Edit {
  return { start: at ?? 0, end: at ?? 0, text };
}
