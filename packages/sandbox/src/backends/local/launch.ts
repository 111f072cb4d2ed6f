import { HoldfastError } from "@holdfast/registry-core";
import { MARK_VARIABLE } from "../../shell/stop-script.js";
import { markArguments } from "./stop.js";

const BASE_ENV = {
  PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
  HOME: "/tmp",
  LANG: "C.UTF-8",
};

/**
 * Puts `$1` in the terminal's foreground by itself. Otherwise it would share bubblewrap's process
 * group: Ctrl-C would end the sandbox, and a shell could not hand the terminal back as it exits.
 * The shell that does this cannot either, so it reports the exit code through a pipe.
 */
const IN_FOREGROUND = `exec 3>&1; exit "$(/bin/sh -c '
  set -m; trap : INT
  /bin/sh -c "$1" >&3 3>&-
  echo $?; exec 2>/dev/null' sh "$1")"`;

export interface Launch {
  script: string;
  args?: readonly string[] | undefined;
  workdir: string;
  env: Record<string, string>;
  /** The caller spawns it in a terminal made for it alone. */
  usePty?: boolean;
}

export function launch(
  bubblewrap: readonly string[],
  { script, args = [], workdir, env, usePty }: Launch,
): { argv: string[]; env: Record<string, string> } {
  const { [MARK_VARIABLE]: mark, ...requested } = env;
  const carried = carry(usePty ? { TERM: "xterm-256color", ...requested } : requested);
  const shell = usePty
    ? [carried.unpack + IN_FOREGROUND, "sh", script]
    : [carried.unpack + script, "sh", ...args];
  const argv = [
    bubblewrap,
    mark ? markArguments(mark) : [],
    // Without a session of its own, a command could type into the operator's terminal.
    usePty ? [] : ["--new-session"],
    ["--chdir", workdir, "--", "/bin/sh", "-c"],
    shell,
  ].flat();
  return { argv, env: { ...BASE_ENV, ...carried.env } };
}

/**
 * Values travel under other names, and the shell inside renames them. Arguments would show them to
 * every user, and a name such as `LD_PRELOAD` would act on bubblewrap, outside the sandbox.
 */
function carry(variables: Record<string, string>): { env: Record<string, string>; unpack: string } {
  const env: Record<string, string> = {};
  let unpack = "";
  for (const [index, [name, value]] of Object.entries(variables).entries()) {
    if (!/^[A-Za-z_]\w*$/.test(name) || value.includes("\0")) {
      throw new HoldfastError(
        "SANDBOX_INVALID_ARGUMENT",
        `The environment variable ${JSON.stringify(name)} cannot be set.`,
        { remedy: "Use letters, digits and _ in its name, and no NUL in its value." },
      );
    }
    const carrier = `HOLDFAST_CARRIED_${index}`;
    env[carrier] = value;
    unpack += `export ${name}="$${carrier}"; unset ${carrier}; `;
  }
  return { env, unpack };
}
