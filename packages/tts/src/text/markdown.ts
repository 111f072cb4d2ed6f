import MarkdownIt from "markdown-it";

type Parser = InstanceType<typeof MarkdownIt>;
type Token = ReturnType<Parser["parse"]>[number];

let parser: Parser | undefined;

/** What a reader would say: links and images keep their label, and code keeps its text. */
export function stripMarkdown(markdown: string): string {
  return spoken(tokensOf(markdown)).trim();
}

/** The text of every code span and code block. */
export function codeIn(markdown: string): string[] {
  const tokens = leavesOf(tokensOf(markdown));
  return tokens.filter(({ tag }) => tag === "code").map(({ info, content }) => info + content);
}

/** An image's label has tokens of its own. */
function leavesOf(tokens: readonly Token[]): Token[] {
  return tokens.flatMap((token) => (token.children ? leavesOf(token.children) : token));
}

function tokensOf(markdown: string): Token[] {
  parser ??= new MarkdownIt();
  return parser.parse(markdown.replace(/^\uFEFF/, ""), {});
}

function spoken(tokens: readonly Token[]): string {
  return tokens.map((token, index) => spokenToken(token, tokens[index + 1])).join("");
}

function spokenToken(token: Token, next: Token | undefined): string {
  if (token.children) return spoken(token.children);
  switch (token.type) {
    case "list_item_open":
      // The number of an ordered item, which may just as well be a year that ends a sentence.
      return token.info === "" ? "" : `${token.info}${token.markup} `;
    case "paragraph_close":
    case "heading_close":
      return token.hidden ? "\n" : "\n\n";
    case "th_close":
    case "td_close":
      return next?.type === "tr_close" ? "\n" : ", ";
    case "softbreak":
    case "hardbreak":
      return "\n";
    default:
      return token.content;
  }
}
