import { readFileSync } from "node:fs";
import GithubSlugger from "github-slugger";
import MarkdownIt from "markdown-it";

export interface CodeBlock {
  /** What follows the opening fence, such as `sh` or `text output`. Empty for an indented block. */
  info: string;
  code: string;
  line: number;
}

const parser = new MarkdownIt();

/** A Markdown file's code blocks, link targets and anchors, as GitHub renders them. */
export function readMarkdown(file: string) {
  const tokens = parser.parse(readFileSync(file, "utf8"), {});
  const slugger = new GithubSlugger();

  const blocks: CodeBlock[] = tokens
    .filter(({ type }) => type === "fence" || type === "code_block")
    .map(({ info, content, map }) => ({ info: info.trim(), code: content, line: map![0] + 1 }));

  const links = tokens
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []);

  const anchors = tokens
    .filter((_, index) => tokens[index - 1]?.type === "heading_open")
    .map(({ children }) => slugger.slug(children!.map(({ content }) => content).join("")));

  return { blocks, links, anchors };
}
