import { join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import { MAX_OUTPUT_BYTES } from "../shell/run-process.js";
import type {
  SandboxFsBridge,
  SandboxFsOptions,
  SandboxReadParams,
  SandboxWriteParams,
} from "../types/bridge.js";
import { Access, type BridgeSetup } from "./access.js";
import { explained } from "./errors.js";
import { locateRequest } from "./mounts.js";
import { errnoOf } from "./operations.js";

/** A bridge with every optional method. */
export type FullSandboxFsBridge = Required<SandboxFsBridge>;

const quote = (path: string): string => JSON.stringify(path);

export function createBridge(setup: BridgeSetup): FullSandboxFsBridge {
  const { mounts } = setup;

  function attempt<T>(
    what: string,
    options: SandboxFsOptions,
    work: (access: Access) => Promise<T>,
  ): Promise<T> {
    return explained(what, () => work(new Access(setup, options)));
  }

  const readFileWithSource: FullSandboxFsBridge["readFileWithSource"] = async (params) => {
    const limit = readLimit(params);
    const what = `read ${quote(params.filePath)}`;
    return attempt(what, params, (access) =>
      access.at(params, "read", async (place, { mount, names, containerPath }) => ({
        data: await access.files.read(place, limit).catch((error: unknown) => {
          if (errnoOf(error) !== "EFBIG") throw error;
          const problem = `Cannot ${what}: it exceeds the limit of ${limit} bytes.`;
          throw new HoldfastError("SANDBOX_FILE_TOO_LARGE", problem);
        }),
        canonicalPath: containerPath,
        ...(mount === mounts[0] && { workspaceRelativePath: names.join("/") }),
      })),
    );
  };

  function write(access: Access, params: SandboxWriteParams, exclusive: boolean): Promise<void> {
    const { data, encoding, mkdir = true } = params;
    const bytes = typeof data === "string" ? Buffer.from(data, encoding) : data;
    return access.at(params, exclusive ? "create" : "write", (place) =>
      access.files.write(place, bytes, { mkdir, exclusive }),
    );
  }

  return {
    pathMappings: mounts,
    resolvePath({ filePath, cwd }) {
      const { mount, names, containerPath } = locateRequest(mounts, filePath, cwd);
      return {
        ...(setup.side === "hostRoot" && { hostPath: join(mount.hostRoot, names.join("/")) }),
        relativePath: mount === mounts[0] ? names.join("/") : containerPath,
        containerPath,
      };
    },
    resolvePinnedMutationTarget: (params) =>
      attempt(`resolve ${quote(params.filePath)}`, params, async (access) => {
        const { containerPath } = await access.pin(params.filePath, params.action);
        return { policyPath: containerPath, pinnedPath: containerPath };
      }),
    readFileWithSource,
    readFile: async (params) => (await readFileWithSource(params)).data,
    readDirectory: (params) =>
      attempt(`list ${quote(params.filePath)}`, params, async (access) => {
        const entries = await access.at(params, "read", (place) => access.files.list(place));
        return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
      }),
    stat: (params) =>
      attempt(`inspect ${quote(params.filePath)}`, params, (access) =>
        access
          .at(params, "read", (place) => access.files.stat(place))
          .catch(recover(["ENOENT", "ENOTDIR"], null)),
      ),
    writeFile: (params) =>
      attempt(`write ${quote(params.filePath)}`, params, (access) => write(access, params, false)),
    createFileExclusive: (params) =>
      attempt(`create ${quote(params.filePath)}`, params, (access) =>
        write(access, params, true).then(
          () => "created" as const,
          recover(["EEXIST"], "exists" as const),
        ),
      ),
    mkdirp: (params) =>
      attempt(`create ${quote(params.filePath)}`, params, (access) =>
        access.at(params, "mkdir", (place) => access.files.mkdirp(place)),
      ),
    remove: ({ recursive = false, force = true, ...params }) =>
      attempt(`remove ${quote(params.filePath)}`, params, (access) =>
        access
          .at(params, "remove", (place) => access.files.remove(place, { recursive }))
          .catch(recover(force ? ["ENOENT"] : [], undefined)),
      ),
    rename: ({ from, to, ...options }) =>
      attempt(`rename ${quote(from)} to ${quote(to)}`, options, async (access) => {
        const source = await access.resolve(from, "rename");
        const target = await access.resolve(to, "rename");
        await access.files.rename(access.placeOf(source), access.placeOf(target));
      }),
    copyFile: ({ sourcePath, destinationPath, pinnedPath, mkdir = true, ...options }) =>
      attempt(`copy ${quote(sourcePath)} to ${quote(destinationPath)}`, options, async (access) => {
        const source = access.placeOf(await access.resolve(sourcePath, "read"));
        await access.at({ filePath: destinationPath, pinnedPath }, "copy-destination", (place) =>
          access.files.copy(source, place, { mkdir }),
        );
      }),
  };
}

function readLimit({ maxBytes = MAX_OUTPUT_BYTES }: SandboxReadParams): number {
  if (maxBytes >= 0) return Math.min(Math.floor(maxBytes), MAX_OUTPUT_BYTES);
  throw new HoldfastError("SANDBOX_INVALID_ARGUMENT", "maxBytes must be a number from 0 up.", {
    field: "maxBytes",
  });
}

function recover<T>(errnos: readonly string[], value: T): (error: unknown) => T {
  return (error) => {
    if (errnos.includes(errnoOf(error) ?? "")) return value;
    throw error;
  };
}
