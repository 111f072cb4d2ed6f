import { statSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { HoldfastError } from "@holdfast/registry-core";

export type Source =
  /** A name with its version, or a tarball's URL. */
  | { kind: "npm"; spec: string }
  | { kind: "file"; path: string }
  | { kind: "git"; url: string; ref: string | undefined };

const NPM_NAME = /^(?:@[\w.~-]+\/)?\w[\w.~-]*(?:@(?!\.)[^:/\\]*)?$/;
const TARBALL = /\.(?:tgz|tar\.gz|tar)$/i;
const GIT_URL =
  /^(?:git\+(?:https?|ssh|file)|git|ssh):\/\/|^\w[\w.-]*@[\w.-]+:|^https?:.*\.git\/?$/i;
const USER_INFO = /(?<=:\/\/)[^/\s]*@/g;

export function sourceOf(typed: string): Source {
  const spec = typed.trim();
  const [, address = "", ref] = /^([^#]*)(?:#(.+))?/.exec(spec) ?? [];
  const url = address.replace(/^github:/i, "git+https://github.com/");
  if (GIT_URL.test(url)) {
    if (ref?.startsWith("-")) throw badSpec(spec, "names a ref that starts with a dash");
    // npm's `git+ssh://host:path` is git's `host:path`.
    const plain = url.replace(/^git\+/i, "").replace(/^ssh:\/\/(?=[^/]+:\D)/i, "");
    if (!plain.startsWith("-")) return { kind: "git", url: plain, ref };
  }
  if (/^https?:\/\//i.test(spec)) return { kind: "npm", spec };
  if (NPM_NAME.test(spec) && !TARBALL.test(spec)) return { kind: "npm", spec };

  const path = resolve(spec.replace(/^file:/, ""));
  const stats = spec ? statSync(path, { throwIfNoEntry: false }) : undefined;
  if (stats?.isFile()) return { kind: "file", path };
  if (stats?.isDirectory()) {
    const remedy = `Name it in plugins.load.paths, or install its last commit as git+${pathToFileURL(path).href}.`;
    throw new HoldfastError("INVALID_REQUEST", `${path} is a folder.`, { remedy });
  }
  throw badSpec(spec, "is no npm name, git URL or existing file");
}

/** Takes the credentials of `spec`, and of any other URL, out of a text. */
export function withoutCredentials(text: string, spec: string): string {
  // The second form is a password with a slash in it, typed unescaped.
  const userInfo = /:\/\/([^/]*|[^/:]*:(?!\d+\/)[^@]*)@/.exec(spec)?.[1] ?? "";
  const query = /:\/\/[^?]*\?([^#]+)/.exec(spec)?.[1] ?? "";
  // A user without a password may be a token, unless it is ssh's.
  const secret = /ssh:/i.test(spec) && !userInfo.includes(":") ? "" : userInfo;
  const password = secret.slice(secret.indexOf(":") + 1);
  const parts = [secret && `${secret}@`, password.length > 3 ? password : "", query];
  return parts
    .filter(Boolean)
    .reduce((rest, part) => rest.replaceAll(part, part.endsWith("@") ? "" : "***"), text)
    .replace(USER_INFO, "");
}

function badSpec(spec: string, problem: string): HoldfastError {
  return new HoldfastError("INVALID_REQUEST", `"${spec}" ${problem}.`, {
    remedy: "Give NAME, NAME@VERSION, a .tgz file or its URL, or git+https://HOST/REPO#REF.",
  });
}
