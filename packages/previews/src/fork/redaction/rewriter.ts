import { applyEdits, type Edit } from "./bytes.js";
import { Obstacle } from "./errors.js";
import type { Fields } from "./fields.js";
import type { HandleOf } from "./handles.js";
import { JsonWalk, looksLikeJson, unescaped } from "./json.js";
import type { Matcher } from "./matcher.js";
import { CHANGED_KEY, type Values } from "./values.js";

const MOST_ROUNDS = 16;

/** Replaces copies of secrets by their handles. Each method gives undefined if there are none. */
export class Rewriter {
  constructor(
    private readonly values: Values,
    readonly fields: Fields,
    readonly matcher: Matcher,
    private readonly handleOf: HandleOf,
    readonly followsKeys: boolean,
  ) {}

  /** Of two secrets that overlap, the first is replaced, which breaks up the second. */
  substrings(bytes: Buffer, start: number, end: number): Buffer | undefined {
    const { matcher } = this;
    let result: Buffer | undefined;
    // A handle and its neighbours can happen to spell another secret, so the result is searched too.
    for (let round = 0; matcher.findSubstring(bytes, start, end); round++) {
      if (round === MOST_ROUNDS) {
        throw new Obstacle("replacing its copies keeps making new ones", "Open the preview again.");
      }
      const edits = this.editsWhile(() => matcher.nextSubstring(bytes, matcher.end, end));
      result = applyEdits(bytes, start, end, edits);
      [bytes, start, end] = [result, 0, result.length];
    }
    return result;
  }

  key(bytes: Buffer, start: number, end: number): Buffer | undefined {
    const { matcher } = this;
    const result = this.substrings(bytes, start, end);
    if (result) [bytes, start, end] = [result, 0, result.length];
    if (!matcher.findSegment(bytes, start, end)) return result;
    const edits = this.editsWhile(() => matcher.findSegment(bytes, start, end, matcher.end));
    return applyEdits(bytes, start, end, edits);
  }

  /** Also deletes redacted members. Of text that is not JSON, it does as much as it can read. */
  json(bytes: Buffer, end: number, depth: number = 0): { result?: Buffer; isJson: boolean } {
    const walk = new RewritingWalk(bytes, end, depth, this);
    const isJson = walk.walk(0, false);
    if (walk.edits.length === 0) return { isJson };
    return { result: applyEdits(bytes, 0, end, walk.edits), isJson };
  }

  /** A member's name or a string, without its escapes. */
  jsonString(bytes: Buffer, start: number, end: number): Buffer | undefined {
    const { dictionary } = this.values;
    const isReference =
      this.followsKeys && dictionary.has(dictionary.find(bytes, start, end), CHANGED_KEY);
    return isReference ? this.key(bytes, start, end) : this.substrings(bytes, start, end);
  }

  /** The matcher's match and all that `next` finds. Dealing a handle uses the matcher, so it waits. */
  private editsWhile(next: () => boolean): Edit[] {
    const { matcher } = this;
    const matches: { start: number; end: number; id: number }[] = [];
    do matches.push({ start: matcher.start, end: matcher.end, id: matcher.id });
    while (next());
    return matches.map(({ start, end, id }) => ({ start, end, text: this.handleOf(id) }));
  }
}

class RewritingWalk extends JsonWalk {
  readonly edits: Edit[] = [];

  constructor(
    bytes: Buffer,
    end: number,
    depth: number,
    private readonly rewriter: Rewriter,
  ) {
    super(bytes, end, depth);
  }

  protected isRedacted(start: number, end: number, escaped: boolean): boolean {
    return this.rewriter.fields.matchesMember(this.bytes, start, end, escaped);
  }

  protected onName(start: number, end: number, escaped: boolean, inside: boolean): void {
    this.onString(start, end, escaped, inside);
  }

  protected onString(start: number, end: number, escaped: boolean, inside: boolean): void {
    if (inside) return;
    const { rewriter } = this;
    if (!escaped) {
      const result = rewriter.jsonString(this.bytes, start, end);
      if (result) this.edits.push({ start, end, text: result.toString() });
      return;
    }
    const plain = Buffer.from(unescaped(this.bytes, start, end));
    const stripped = looksLikeJson(plain, 0, plain.length)
      ? rewriter.json(plain, plain.length, this.depth + 1).result
      : undefined;
    const text = stripped ?? plain;
    const result = rewriter.jsonString(text, 0, text.length) ?? stripped;
    if (result) this.edits.push({ start, end, text: JSON.stringify(String(result)).slice(1, -1) });
  }

  /** A phone number kept as a number is a copy all the same. It becomes a string. */
  protected onNumber(start: number, end: number, inside: boolean): void {
    const result = inside ? undefined : this.rewriter.substrings(this.bytes, start, end);
    if (result) this.edits.push({ start, end, text: `"${result.toString()}"` });
  }

  protected onRedacted(start: number, end: number): void {
    this.edits.push({ start, end, text: "" });
  }
}
