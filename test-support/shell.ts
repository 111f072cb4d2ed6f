import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { tempDir } from "./files.js";
import { BIN } from "./holdfast.js";

/** A script's command lines, without comment lines. One that goes on after `\` or `|` is whole. */
export function commandLines(script: string): string[] {
  return script
    .split(/(?<![\\|])\n/)
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"));
}

async function bash(script: string, cwd: string, env: Record<string, string>) {
  const options = { cwd, env: { HOME: cwd, ...env }, timeout: 120_000 };
  const child = spawn("bash", ["-c", script], { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr };
}

const RECORD_COMMANDS = `
exec 3>&1
PATH=/nowhere
cd() { :; }
npx() { [[ $1 == --no ]] && shift; "$@"; }
command_not_found_handle() { printf '%s\\37' "$@" $'\\36' >&3; }
`;

/** The words of each program that a line would start, as bash reads them. It starts none. */
export async function commandsIn(line: string): Promise<string[][]> {
  const { code, stdout, stderr } = await bash(RECORD_COMMANDS + line, tempDir(), {
    PATH: process.env.PATH!,
  });
  if (code !== 0) throw new Error(`bash cannot read "${line}": ${stderr}`);
  const commands = stdout.split("\x1e\x1f").slice(0, -1);
  return commands.map((command) => command.split("\x1f").slice(0, -1));
}

const RUN_COMMANDS = `
[[ -f $SHELL_STATE ]] && source "$SHELL_STATE" && cd "$PWD"
set -ae -o pipefail
trap 'export -p >"$SHELL_STATE"' EXIT
holdfast() { node "$HOLDFAST_BIN" "$@"; }
npx() { [[ $1 == --no ]] && shift; "$@"; }
`;

/** Runs lines as one terminal would: its variables and its folder last. npm is offline in it. */
export function terminal(dir: string) {
  const env = {
    PATH: dirname(process.execPath) + delimiter + process.env.PATH,
    HOLDFAST_BIN: BIN,
    SHELL_STATE: join(tempDir(), "state"),
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  return (line: string) => bash(RUN_COMMANDS + line, dir, env);
}
