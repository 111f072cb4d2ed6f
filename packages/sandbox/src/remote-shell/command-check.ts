import { HoldfastError } from "@holdfast/registry-core";

const MAX_NESTING = 100;
const HERE_DOCUMENT = /<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"\\])+)/y;
// `<name>` with no word after it. With one, as in `sort <in>out`, it is two redirections.
const PLACEHOLDER = /<[A-Za-z][\w-]*>(?=[ \t]*(?:$|[\n;&|)<#])|[ \t]+-|\/)/y;
// Only where a command begins are these words keywords.
const CASE = /(?<=(?:[;&|(){!\n]|\b(?:if|then|else|do))[ \t]*)case[ \t][^\n;]{1,200}?\sin\s/y;
const ESAC = /(?<=(?:[;&)}\n]|\s(?:in|fi|done|esac))[ \t]*)esac(?![^\s;&|)<>])/y;

const OPENERS = {
  '"': "double quote",
  "`": "backquote",
  "$(": "command substitution",
  "$((": "arithmetic substitution",
  "${": "parameter substitution",
  "(": "parenthesis",
  case: "case",
};
type Opener = keyof typeof OPENERS;

/** Refuses a command that was cut off or left as a template, before any part of it has run. */
export function assertCompleteCommand(command: string): void {
  const open: Opener[] = [];
  const hereDocuments: { delimiter: string; stripsTabs: boolean; depth: number }[] = [];
  let at = 0;
  let afterEscape = -1;

  const matchHere = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    return pattern.exec(command);
  };
  const lineEnd = (): number => {
    const end = command.indexOf("\n", at);
    return end === -1 ? command.length : end;
  };
  const enter = (opener: Opener): void => {
    if (open.push(opener) > MAX_NESTING) throw malformed(`more than ${MAX_NESTING} nested levels`);
    at += opener.length;
  };
  const leave = (closer: string): void => {
    open.pop();
    at += closer.length;
  };
  // A command substitution starts afresh, whatever is open around it.
  const isWithin = (opener: Opener): boolean => open.lastIndexOf(opener) > open.lastIndexOf("$(");

  function skipSingleQuotes(): void {
    at = command.indexOf("'", at + 1) + 1;
    if (at === 0) throw malformed("an unclosed single quote");
  }

  const substitutionDepth = (): number => open.filter((opener) => opener === "$(").length;

  /** A line break inside `$( )` does not begin a here-document that was announced outside it. */
  function skipHereDocuments(): void {
    if (hereDocuments.length === 0) return;
    const current = substitutionDepth();
    const outer = hereDocuments.findLastIndex(({ depth }) => depth < current);
    for (const { delimiter, stripsTabs } of hereDocuments.splice(outer + 1)) {
      let line: string;
      do {
        if (at >= command.length) throw malformed(`an unclosed here-document (${delimiter})`);
        line = command.slice(at, lineEnd());
        at += line.length + 1;
      } while ((stripsTabs ? line.replace(/^\t+/, "") : line) !== delimiter);
    }
  }

  function readRedirection(): void {
    const placeholder = matchHere(PLACEHOLDER);
    if (placeholder) throw malformed(`the placeholder ${placeholder[0]} left in it`);
    const [operator = "<", dash, word] = matchHere(HERE_DOCUMENT) ?? [];
    if (word) {
      const delimiter = word.replace(/['"\\]/g, "");
      hereDocuments.push({ delimiter, stripsTabs: !!dash, depth: substitutionDepth() });
    }
    at += command.startsWith("<<<", at) ? 3 : operator.length;
  }

  function skipEscape(): void {
    at += 2;
    if (command[at - 1] !== "\n") afterEscape = at;
  }

  const startsWord = (): boolean => at !== afterEscape && /[\s;&|(]/.test(command[at - 1] ?? " ");
  const isKeyword = (word: string, pattern: RegExp): boolean =>
    command.startsWith(word, at) && matchHere(pattern) !== null;

  function readUnquoted(char: string): void {
    const inArithmetic = isWithin("$((");
    if (char === "'") skipSingleQuotes();
    else if (char === "(") enter("(");
    else if (open.at(-1) === "$((" && command.startsWith("))", at)) leave("))");
    // In a `case` it ends a pattern, and not the substitution around it.
    else if (char === ")" && open.at(-1) === "case") at++;
    else if (char === ")") leave(")");
    else if (inArithmetic) at++;
    else if (open.length > 0 && isKeyword("case", CASE)) enter("case");
    else if (open.at(-1) === "case" && isKeyword("esac", ESAC)) leave("esac");
    else if (char === "<") readRedirection();
    else if (char === "#" && startsWord()) at = lineEnd();
    else if (command[at++] === "\n") skipHereDocuments();
  }

  while (at < command.length) {
    const char = command[at] as string;
    const inside = open.at(-1);
    if (char === "\\") skipEscape();
    else if (char === inside && char !== "(") leave(char);
    else if (inside === "`") at++;
    else if (char === "`" || char === '"') enter(char);
    else if (command.startsWith("$((", at)) enter("$((");
    else if (command.startsWith("$(", at)) enter("$(");
    else if (command.startsWith("${", at)) enter("${");
    else if (inside === "${" && char === "}") leave("}");
    else if (inside === "${" && char === "'" && !isWithin('"')) skipSingleQuotes();
    else if (inside === '"' || inside === "${") at++;
    else readUnquoted(char);
  }

  skipHereDocuments();
  const unclosed = open.at(-1);
  if (unclosed) throw malformed(`an unclosed ${OPENERS[unclosed]}`);
}

function malformed(what: string): HoldfastError {
  return new HoldfastError("SANDBOX_COMMAND_MALFORMED", `The command has ${what}.`, {
    remedy: "Nothing was run. Complete it and try again.",
  });
}
