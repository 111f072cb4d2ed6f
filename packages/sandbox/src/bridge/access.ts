import { abortError } from "../shell/run-process.js";
import type { SandboxFsBridgeContext, SandboxFsOptions, SandboxMutation } from "../types/bridge.js";
import { refused } from "./errors.js";
import { type LastLink, type LinkWalk, resolveLinks } from "./links.js";
import { assertChangeable, type Located, locateRequest, type Mount } from "./mounts.js";
import type { Mounts } from "./mounts.js";
import { errnoOf, type FileOperations, type Place } from "./operations.js";

export interface BridgeSetup {
  sandbox: SandboxFsBridgeContext;
  mounts: Mounts;
  /** Which name of a mount the operations open. */
  side: keyof Mount;
  operations(signal: AbortSignal | undefined): FileOperations;
}

export type Action = SandboxMutation | "read" | "rename";

const LAST_LINK: Record<Action, LastLink> = {
  read: "follow",
  write: "follow",
  mkdir: "follow",
  "copy-destination": "follow",
  create: "keep",
  remove: "keep",
  rename: "keep",
};

/** The policy for one call of a bridge: which paths it may touch, and where they lead. */
export class Access implements LinkWalk {
  readonly mounts: Mounts;
  readonly files: FileOperations;
  readonly #setup: BridgeSetup;
  readonly #cwd: string | undefined;

  constructor(setup: BridgeSetup, { cwd, signal }: SandboxFsOptions) {
    if (signal?.aborted) throw abortError(signal);
    this.mounts = setup.mounts;
    this.files = setup.operations(signal);
    this.#setup = setup;
    this.#cwd = cwd;
  }

  placeOf({ mount, names }: Located): Place {
    return { root: mount[this.#setup.side], names };
  }

  /** Where the path leads. The action must be allowed both there and on the path as given. */
  async resolve(filePath: string, action: Action, lastLink = LAST_LINK[action]): Promise<Located> {
    return this.#allowed(await resolveLinks(this, this.#given(filePath, action), lastLink), action);
  }

  /** What an approval of this change is given for. A file keeps its own name. */
  pin(filePath: string, action: SandboxMutation): Promise<Located> {
    return this.resolve(filePath, action, action === "mkdir" ? "follow" : "keep");
  }

  /**
   * Does `work` where the path leads. Most paths hold no symlink, and take one trip to the runtime.
   * `work` follows none, so one that appears after the path was resolved fails it.
   */
  async at<T>(
    { filePath, pinnedPath }: { filePath: string; pinnedPath?: string | undefined },
    action: Exclude<Action, "rename">,
    work: (place: Place, path: Located) => Promise<T>,
  ): Promise<T> {
    const run = (path: Located): Promise<T> => work(this.placeOf(path), path);
    const given = this.#given(filePath, action);
    if (pinnedPath !== undefined && action !== "read") {
      const path = given.containerPath === pinnedPath ? given : await this.pin(filePath, action);
      if (path.containerPath === pinnedPath) return run(path);
      throw refused(filePath, `no longer leads to ${JSON.stringify(pinnedPath)}`);
    }
    try {
      return await run(given);
    } catch (error) {
      if (errnoOf(error) !== "ELOOP") throw error;
      return run(await this.resolve(filePath, action));
    }
  }

  #given(filePath: string, action: Action): Located {
    return this.#allowed(locateRequest(this.mounts, filePath, this.#cwd), action);
  }

  #allowed(path: Located, action: Action): Located {
    if (action !== "read") assertChangeable(this.#setup.sandbox, path, action);
    return path;
  }
}
