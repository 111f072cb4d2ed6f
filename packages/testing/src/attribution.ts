// Which test host, if any, the running code works for. The stack cannot tell: two hosts may load
// the same files, and a test may lie in its plugin's folder or define the plugin itself.
import { AsyncLocalStorage } from "node:async_hooks";
import { relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { type LeakTracker, trackLeaks } from "./leaks/index.js";

const current = new AsyncLocalStorage<object | undefined>();
/** The folder that holds Holdfast's packages, whether they are installed or linked. */
const HOLDFAST_DIR = fileURLToPath(new URL("../..", import.meta.url));

export interface Attribution {
  readonly tracker: LeakTracker;
  /** What `work` and all that it starts leave behind is this host's. */
  readonly within: <T>(work: () => T) => T;
}

export function attribution(): Attribution {
  const host = {};
  const tracker = trackLeaks({ when: () => current.getStore() === host, owns: isAuthors });
  return { tracker, within: (work) => current.run(host, work) };
}

/** For a test's own code, when the host calls it. */
export function outsideHosts<T>(work: () => T): T {
  return current.run(undefined, work);
}

function isAuthors(file: string): boolean {
  if (file.startsWith("node:") || file.includes(`${sep}node_modules${sep}`)) return false;
  const [packageName, folder] = relative(HOLDFAST_DIR, file).split(sep);
  return packageName === ".." || (folder !== "src" && folder !== "dist");
}
