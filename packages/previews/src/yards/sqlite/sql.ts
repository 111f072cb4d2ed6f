export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A table of the source, which is attached to the fork's connection. */
export const inSource = (name: string): string => `source.${quote(name)}`;

export const inFork = (name: string): string => `main.${quote(name)}`;

/** SQLite ignores letter case in names, but only for ASCII. */
export const foldCase = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

export function findNamed<Item extends { readonly name: string }>(
  items: readonly Item[],
  name: string,
): Item | undefined {
  const folded = foldCase(name);
  return items.find((item) => foldCase(item.name) === folded);
}

const COMMENT = /--.*|\/\*[^]*?(?:\*\/|$)/;
const QUOTED = /'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]/;
const WORD = /[\w$\u0080-\uffff]+/;
const TOKEN = new RegExp(`${COMMENT.source}|(${QUOTED.source}|${WORD.source}|\\S)`, "g");

/** A word, name, string or sign of a statement, with its quotes. */
export interface Token {
  readonly text: string;
  readonly offset: number;
}

export function locateTokens(sql: string): Token[] {
  return [...sql.matchAll(TOKEN)].flatMap(({ 1: text, index: offset }) =>
    text === undefined ? [] : { text, offset },
  );
}

export const tokensOf = (sql: string): string[] => locateTokens(sql).map(({ text }) => text);

export function unquote(token: string): string {
  const mark = token[0]!;
  if (mark === "[") return token.slice(1, -1);
  return "'\"`".includes(mark) ? token.slice(1, -1).replaceAll(mark + mark, mark) : token;
}
