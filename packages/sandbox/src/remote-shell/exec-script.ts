import { HoldfastError } from "@holdfast/registry-core";
import { shellQuote } from "../shell/quote.js";
import { MARK_VARIABLE } from "../shell/stop-script.js";
import { newExecDir } from "./scratch.js";
import type { RemoteShellExecParams } from "./types.js";

/** What ssh, and transports built on it, exit with when they fail themselves. */
export const TRANSPORT_EXIT_CODE = 255;
/** A shell reads a byte at a time, so cat is quicker for more. */
const MAX_SHELL_COPY = 1024;

/** A command with its environment, and the shell lines for each step of its life. */
export interface ExecScript {
  text: string;
  /** Takes `text` on stdin. */
  stage: string;
  /** What `stage` prints once the whole script is in place. */
  receipt: string;
  run: string;
  /** Removes what is left. Prints `unstarted`, or `exited` if the command itself gave 255. */
  settle: string;
}

export function execScript(params: RemoteShellExecParams): ExecScript {
  const { remoteCommand, env, tty, reservation } = params;
  const dir = newExecDir(reservation);
  const variables = Object.entries(tty ? { TERM: "xterm-256color", ...env } : env);
  // Every program started here is paid for by each command, so there is only rm. The shell stays
  // as the command's parent: death by a signal then gives 128 + its number, and a command's own
  // 255 leaves a note. It outlives Ctrl-C, and says nothing.
  const text = `${markLine(dir, env)}
rm -r ${dir}/run ${dir} || exit
trap : INT QUIT
exec 3>&2 2>/dev/null
(
exec 2>&3 3>&-
${variables.map(exportLine).join("\n")}
${remoteCommand}
)
code=$?
[ $code != ${TRANSPORT_EXIT_CODE} ] || mkdir -m 700 ${dir}
exit $code
`;
  return {
    text,
    stage: `umask 077 && mkdir ${dir} && ${copyInput(text)} >${dir}/run && echo 'staged' ${dir}`,
    // Without the quotes, so that a login script which prints its command does not give it.
    receipt: `staged ${dir}\n`,
    run: `exec /bin/sh ${dir}/run`,
    // The first rm fails if the command makes its mark at that moment.
    settle: `if [ -f ${dir}/run ]; then echo unstarted; elif [ -d ${dir} ]; then echo exited; fi
rm -rf ${dir} 2>/dev/null || rm -rf ${dir}`,
  };
}

/**
 * The shell copies a short text sooner than it starts cat. It does so only if printf is built in,
 * and so works without a PATH: as a program, printf would have values in its arguments.
 */
function copyInput(text: string): string {
  // Shells differ in how they read other characters.
  if (text.length > MAX_SHELL_COPY || /[^ -~\n]/.test(text)) return "cat";
  return String.raw`if PATH=/dev/null printf '' 2>/dev/null; then
  set +x
  holdfast_left=${text.split("\n").length - 1}
  while [ $((holdfast_left -= 1)) -ge 0 ]; do
    IFS= read -r holdfast_line && printf '%s\n' "$holdfast_line" || exit
  done
else cat; fi`;
}

/**
 * Marks the shell, and all that it starts, before it removes its script. A stop removes the script
 * before it looks for marks, so either it finds the command or the command does not start.
 */
function markLine(dir: string, env: Record<string, string>): string {
  const mark = env[MARK_VARIABLE] ?? "";
  return /^[\w-]+$/.test(mark) ? `exec 9>${dir}/mark-${mark}` : "";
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
