const MAX_KEY_LENGTH = 2048;
// oxlint-disable-next-line no-control-regex -- Control characters are what it looks for.
const FORBIDDEN = /[\u0000-\u001f\u007f\\?#:]/;
/** Such a key has no UTF-8 form, and so no URL and no file name. */
const LONE_SURROGATE = /\p{Cs}/u;

/** Says why `key` is no key, as a phrase that follows its name, or gives `undefined`. */
export function keyProblem(key: unknown): string | undefined {
  if (typeof key !== "string") return "is not a string";
  if (key.length === 0 || key.length > MAX_KEY_LENGTH) {
    return `must have 1 to ${MAX_KEY_LENGTH} characters`;
  }
  if (FORBIDDEN.test(key)) return "has a backslash, a control character or one of ? # :";
  if (LONE_SURROGATE.test(key)) return "is not well-formed Unicode";
  if (key.split("/").some((segment) => ["", ".", ".."].includes(segment))) {
    return 'must be relative, with no empty, "." or ".." segment';
  }
  return undefined;
}
