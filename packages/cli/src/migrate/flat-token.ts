import type * as t from "@babel/types";
import { walk } from "../source/syntax.js";
import { keyName } from "./bindings.js";
import type { Edit } from "./flat-uses.js";

const FLAT_TOKEN_MODULE = "@holdfast/flat-api/plugin";

/** Takes `flatApi` out of `uses`, since a host without the aliases refuses a plugin that lists it. */
export function flatTokenEdits(ast: t.File, text: string): Edit[] {
  return ast.program.body.flatMap((statement) => {
    if (statement.type !== "ImportDeclaration") return [];
    if (statement.source.value !== FLAT_TOKEN_MODULE) return [];
    const { specifiers } = statement;
    const token = specifiers.find(
      (it) => it.type === "ImportSpecifier" && keyName(it.imported) === "flatApi",
    );
    if (!token) return [];

    const listed: [t.Node, (t.Node | null)[]][] = [];
    let mentions = 0;
    const isToken = (it: t.Node | null): it is t.Identifier =>
      it?.type === "Identifier" && it.name === token.local.name;
    walk(ast, (node) => {
      if (isToken(node) && node.start !== token.local.start) mentions++;
      if (node.type !== "ObjectProperty" || keyName(node.key, node.computed) !== "uses") return;
      const list = node.value.type === "TSAsExpression" ? node.value.expression : node.value;
      const elements = list.type === "ArrayExpression" ? list.elements : [];
      const element = elements.find(isToken);
      if (element) listed.push([element, elements]);
    });

    const edits = listed.map(([element, elements]) => removeItem(element, elements, text));
    if (listed.length === 0 || mentions > listed.length) return edits;
    const alone = specifiers.length === 1;
    return [...edits, alone ? remove(statement, text) : removeItem(token, specifiers, text)];
  });
}

/** With its comma, and with no comment. */
function removeItem(item: t.Node, list: readonly (t.Node | null)[], text: string): Edit {
  const [start, end] = [item.start ?? 0, item.end ?? 0];
  const after = /^(?:\s|\/\*[^]*?\*\/)*,[ \t]*/.exec(text.slice(end))?.[0];
  if (after?.includes("/*")) {
    return { start, end: end + after.length, text: after.replace(/,\s*$/, "") };
  }
  if (after) return remove({ start, end: end + after.length }, text);
  const before = text.slice(list[list.indexOf(item) - 1]?.end ?? start, start);
  return { start: /^[\s,]*$/.test(before) ? start - before.length : start, end, text: "" };
}

/** With its line, if nothing else is on it. */
function remove(range: Pick<t.Node, "start" | "end">, text: string): Edit {
  const [start, end] = [range.start ?? 0, range.end ?? 0];
  const indent = text.slice(text.lastIndexOf("\n", start) + 1, start).replace(/^\uFEFF/, "");
  const rest = /^[ \t]*\r?\n/.exec(text.slice(end))?.[0];
  if (rest === undefined || indent.trim()) return { start, end, text: "" };
  return { start: start - indent.length, end: end + rest.length, text: "" };
}
