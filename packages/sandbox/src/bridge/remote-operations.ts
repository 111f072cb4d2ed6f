import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { SandboxBackendHandle } from "../types/backend.js";
import { errnoError, errnoOf, type FileOperations } from "./operations.js";
import { REMOTE_PROGRAM } from "./remote-program.js";

// -I keeps Python from importing a `json.py` that lies in the workspace.
const LAUNCH = 'exec python3 -I -S -c "$1" "$2"';
const COMMAND_NOT_FOUND = 127;

export function remoteOperations(
  runShellCommand: SandboxBackendHandle["runShellCommand"],
  signal: AbortSignal | undefined,
): FileOperations {
  async function run(operation: string, request: object, stdin?: Buffer): Promise<Buffer> {
    const { stdout, stderr, code } = await runShellCommand({
      script: LAUNCH,
      args: [REMOTE_PROGRAM, JSON.stringify({ operation, ...request })],
      stdin,
      signal,
      allowFailure: true,
    }).catch((cause: unknown) => {
      // The transport's own ENOENT must not pass for the file's.
      throw errnoOf(cause) ? operationFailed(messageOf(cause), cause) : cause;
    });
    if (code === 0) return stdout;
    throw failureOf(code, stderr.toString().trim());
  }

  async function ask<T>(operation: string, request: object, stdin?: Buffer): Promise<T> {
    return (JSON.parse((await run(operation, request, stdin)).toString()) ?? undefined) as T;
  }

  return {
    findLink: (place) => ask("find_link", { place }),
    read: (place, limit) => run("read", { place, limit }),
    write: (place, data, options) => ask("write", { place, size: data.length, ...options }, data),
    copy: (source, target, options) => ask("copy", { source, target, ...options }),
    mkdirp: (place) => ask("mkdirp", { place }),
    remove: (place, options) => ask("remove", { place, ...options }),
    rename: (source, target) => ask("rename", { source, target }),
    stat: (place) => ask("stat", { place }),
    list: (place) => ask("list", { place }),
  };
}

function failureOf(code: number, stderr: string): Error {
  const errno = /^holdfast-errno (E[A-Z]+)$/m.exec(stderr)?.[1];
  if (errno) return errnoError(errno);
  if (code === COMMAND_NOT_FOUND && stderr.includes("python3")) {
    return new HoldfastError("SANDBOX_PROGRAM_MISSING", "The sandbox has no python3.", {
      remedy: "Install it there: file operations need it.",
      details: { program: "python3" },
    });
  }
  return operationFailed(stderr || `exit code ${code}`);
}

function operationFailed(reason: string, cause?: unknown): Error {
  return new HoldfastError("SANDBOX_FILE_FAILED", `A file operation failed: ${reason}`, { cause });
}
