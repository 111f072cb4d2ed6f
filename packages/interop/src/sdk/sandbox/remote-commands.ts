import { posix } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import { assertCompleteCommand, shellCommand, shellQuote } from "@holdfast/sandbox/backend-kit";

export interface RemoteExec {
  command: string;
  workdir?: string | undefined;
  /** Must be empty, since it would show in the arguments of a process. */
  env?: Readonly<Record<string, string>> | undefined;
}

// With no symlink below the root, the real path is the root's real path and the rest as written.
const PRINT_REAL_DIRECTORY = `
cd -P "$1" || exit 1
expected=$PWD
[ -z "$2" ] || expected=\${PWD%/}/$2
cd -P "./$2" || exit 1
[ "$PWD" = "$expected" ] || { echo "A symlink leads to $1/$2." >&2; exit 1; }
printf '%s\\n' "$PWD"`;
const REFUSE = `printf '%s is not an absolute path in %s.\\n' "$1" "$2" >&2; exit 1`;

export function buildExecRemoteCommand({ command, workdir, env = {} }: RemoteExec): string {
  if (Object.keys(env).length > 0) {
    const problem = "An environment cannot go in a remote command, where every user could read it.";
    throw new HoldfastError("INVALID_REQUEST", problem, {
      field: "env",
      remedy: "Pass it to prepareSshSandboxExec, or to a session's prepareExec.",
    });
  }
  const script = workdir ? `cd -- ${shellQuote(workdir)} || exit\n${command}` : command;
  return shellCommand(["/bin/sh", "-c", script]);
}

export function buildValidatedExecRemoteCommand(exec: RemoteExec): string {
  assertCompleteCommand(exec.command);
  return buildExecRemoteCommand(exec);
}

/** The command prints the real path of `workdir`, or fails unless that is a directory in `root`. */
export function buildRemoteWorkdirValidationCommand(dirs: {
  workdir: string;
  root: string;
}): string {
  const { workdir, root } = dirs;
  const below = posix.relative(root, workdir);
  const isInside =
    posix.isAbsolute(workdir) && posix.isAbsolute(root) && !/^\.\.(\/|$)/.test(below);
  const [script, ...args] = isInside
    ? ([PRINT_REAL_DIRECTORY, root, below] as const)
    : ([REFUSE, workdir, root] as const);
  return shellCommand(["/bin/sh", "-c", script, "holdfast-sandbox", ...args]);
}
