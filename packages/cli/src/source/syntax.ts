import { parse, type ParserPlugin } from "@babel/parser";
import type { File, Node } from "@babel/types";

/** Reads JavaScript or TypeScript, as a module or a script. Offsets are into `text`. */
export function parseSource(file: string, text: string): File {
  const plugins: ParserPlugin[] = ["decorators", "decoratorAutoAccessors"];
  if (/\.[cm]?tsx?$/i.test(file)) plugins.push("typescript");
  // In a .ts file, `<T>x` is a cast.
  if (!/\.[cm]?ts$/i.test(file)) plugins.push("jsx");
  return parse(text, {
    sourceType: "unambiguous",
    plugins,
    errorRecovery: true,
    attachComment: false,
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
  });
}

/** Visits each node before its children. `parents` is outermost first, and is reused. */
export function walk(root: Node, visit: (node: Node, parents: readonly Node[]) => void): void {
  const parents: Node[] = [];
  const enter = (value: unknown): void => {
    if (Array.isArray(value)) return value.forEach(enter);
    if (!isNode(value)) return;
    visit(value, parents);
    parents.push(value);
    Object.values(value).forEach(enter);
    parents.pop();
  };
  enter(root);
}

function isNode(value: unknown): value is Node {
  return typeof (value as Partial<Node> | null | undefined)?.type === "string";
}
