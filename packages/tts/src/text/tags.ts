import { codeIn } from "./markdown.js";

const TAG = /\[\[\s*(\/\s*)?tts\s*(?::([^[\]]*))?\]\]/gi;
/** Private-use characters, which mean nothing to Markdown. */
const MARK = /\uE000(\d+)\uE001/g;

export interface TaggedText {
  /** Without the tags and the hidden blocks. */
  cleanedText: string;
  /** The first hidden block, else the first visible one. */
  spokenText: string | undefined;
  /** What follows the colon of each `[[tts:key=value]]`. */
  settings: string[];
  hasTag: boolean;
}

interface Block {
  readonly isHidden: boolean;
  /** Where it begins among the parts of the cleaned text. */
  readonly start: number;
}

export function readTags(text: string): TaggedText {
  const parts: string[] = [];
  const settings: string[] = [];
  let hidden: string | undefined;
  let visible: string | undefined;
  let open: Block | undefined;
  let position = 0;

  for (const { 0: tag, 1: slash, 2: body = "", index } of tagsOutsideCode(text)) {
    parts.push(text.slice(position, index));
    position = index + tag.length;
    const isHidden = body.trim().toLowerCase() === "text";
    if (!isHidden && body.trim() !== "") {
      if (!slash) settings.push(body);
    } else if (!slash) {
      // A hidden block stays hidden, whatever opens inside it.
      if (!open?.isHidden) open = { isHidden, start: parts.length };
    } else if (open?.isHidden === isHidden) {
      const inside = (isHidden ? parts.splice(open.start) : parts.slice(open.start))
        .join("")
        .trim();
      if (isHidden) hidden ??= inside;
      else visible ??= inside;
      open = undefined;
    }
  }
  const cleanedText = parts.join("") + text.slice(position);
  return { cleanedText, spokenText: hidden ?? visible, settings, hasTag: position > 0 };
}

/** The parser gives no positions, so each tag is marked with its own and looked for in the code. */
function tagsOutsideCode(text: string): RegExpExecArray[] {
  const tags = [...text.matchAll(TAG)];
  if (tags.length === 0) return [];
  // A mark that the text brings along must not pass for one of ours.
  const unmarked = text.replaceAll("\uE000", "\uE001");
  const marked = unmarked.replace(
    TAG,
    (_tag, _slash, _body, index: number) => `\uE000${index}\uE001`,
  );
  const marksInCode = codeIn(marked).flatMap((code) => [...code.matchAll(MARK)]);
  const inert = new Set(marksInCode.map(([, index]) => Number(index)));
  return tags.filter(({ index }) => !inert.has(index));
}
