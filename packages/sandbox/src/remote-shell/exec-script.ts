import { randomUUID } from "node:crypto";
import { HoldfastError } from "@holdfast/registry-core";
import { shellQuote } from "../shell/quote.js";
import { shellScript } from "./scripts.js";
import type { RemoteShellExecParams } from "./types.js";

/** What ssh, and transports built on it, exit with when they fail themselves. */
export const TRANSPORT_EXIT_CODE = 255;

// Stays as the command's parent, so that death by a signal gives 128 + its number, and leaves a
// note if the command itself gives the transport's code. It outlives Ctrl-C, and says nothing.
const PARENT_SHELL = `trap : INT QUIT
exec 3>&2 2>/dev/null
(exec 2>&3 3>&-; eval "set --; $2")
set -- "$1" $?
[ "$2" != ${TRANSPORT_EXIT_CODE} ] || command -p mkdir -m 700 "$1"
exit "$2"`;

/** A command with its environment, and the shell lines for each step of its life. */
export interface ExecScript {
  text: string;
  /** Takes `text` on stdin. */
  stage: string;
  run: string;
  /** Removes what is left. Prints `unstarted`, or `exited` if the command itself gave 255. */
  settle: string;
}

export function execScript({ remoteCommand, env, tty }: RemoteShellExecParams): ExecScript {
  const dir = `/tmp/holdfast-exec-${randomUUID()}`;
  const variables = Object.entries(tty ? { TERM: "xterm-256color", ...env } : env);
  const text = [
    `rm -r ${dir} || exit`,
    ...variables.map(exportLine),
    shellScript(PARENT_SHELL, [dir, remoteCommand]),
  ].join("\n");
  return {
    text,
    stage: `umask 077 && mkdir ${dir} && exec cat >${dir}/run`,
    run: `exec /bin/sh ${dir}/run`,
    settle: `if [ -f ${dir}/run ]; then echo unstarted; elif [ -d ${dir} ]; then echo exited; fi
exec rm -rf ${dir}`,
  };
}

function exportLine([name, value]: [string, string]): string {
  if (!/^[A-Za-z_]\w*$/.test(name)) {
    const problem = `${JSON.stringify(name)} is not a valid name for an environment variable.`;
    const remedy = "Use letters, digits and underscores, and no digit first.";
    throw new HoldfastError("SANDBOX_ENV_INVALID", problem, { remedy });
  }
  if (value.includes("\0")) {
    throw new HoldfastError("SANDBOX_ENV_INVALID", `The value of ${name} has a NUL character.`);
  }
  return `export ${name}=${shellQuote(value)}`;
}
