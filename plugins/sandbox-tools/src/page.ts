export const MAX_LINES = 2000;
const MAX_CHARACTERS = 50_000;

export interface Page {
  text: string;
  totalLines: number;
  /** The `offset` that goes on from here, unless the text has ended. */
  nextOffset?: number;
}

/** Whole lines from line `offset` on, followed by a note if there are more. */
export function pageOf(text: string, offset = 1, limit = MAX_LINES): Page {
  const lastWanted = offset + Math.min(limit, MAX_LINES) - 1;
  let shown = "";
  let lastShown = offset - 1;
  let totalLines = 0;
  let cutNote = "";

  for (const line of linesOf(text)) {
    totalLines += 1;
    if (cutNote || totalLines !== lastShown + 1 || totalLines > lastWanted) continue;
    const fits = shown.length + line.length <= MAX_CHARACTERS;
    if (!fits && shown) continue;
    shown += fits ? line : line.slice(0, MAX_CHARACTERS).replace(/\p{Surrogate}$/u, "");
    lastShown = totalLines;
    if (fits) continue;
    cutNote = `\n[Line ${totalLines} is cut: it has ${line.length} characters. Use exec for more.]`;
  }

  if (offset > Math.max(totalLines, 1)) {
    throw new Error(`The offset ${offset} is past the file's last line, which is ${totalLines}.`);
  }
  if (lastShown >= totalLines) return { text: shown + cutNote, totalLines };
  const nextOffset = lastShown + 1;
  const more = `\n[Lines ${offset}-${lastShown} of ${totalLines}. Go on with offset=${nextOffset}.]`;
  return { text: shown + cutNote + more, totalLines, nextOffset };
}

function* linesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length;) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    yield text.slice(start, end);
    start = end;
  }
}
