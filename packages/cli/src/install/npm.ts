import { writeFile } from "node:fs/promises";
import { join } from "node:path";

/** For every run of npm. A log would hold the command line, and so a URL's credentials. */
export const NPM_OPTIONS = [
  "--logs-max=0",
  "--loglevel=error",
  "--no-update-notifier",
  "--no-global",
  "--no-dry-run",
  "--workspaces=false",
  // The scope is not ours on any registry. This is no URL, so that npm fails without asking.
  "--@holdfast:registry=holdfast-is-not-published",
];

// npm builds a git dependency by starting another npm in it, with this variable set.
const GIT_BUILD_GUARD = `if (process.env._PACOTE_NO_PREPARE_) {
  const url = process.env._PACOTE_NO_PREPARE_;
  console.error("The dependency " + url + " is built by scripts. If you trust it, add --allow-scripts.");
  process.exit(1);
}`;

/**
 * The environment in which npm runs no script. In spite of `ignore-scripts`, npm 10 runs the
 * `prepare` of a folder dependency, for which it gets a shell that does nothing, and that of a git
 * dependency, in the system's shell, for which the guard ends the install first.
 */
export async function withoutScripts(workDir: string): Promise<NodeJS.ProcessEnv> {
  const [shell, guard] = [join(workDir, "no-shell"), join(workDir, "guard.cjs")];
  await writeFile(shell, "#!/bin/sh\n", { mode: 0o700 });
  await writeFile(guard, GIT_BUILD_GUARD);
  return {
    npm_config_ignore_scripts: "true",
    npm_config_script_shell: shell,
    NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(guard)}`,
  };
}
