// Throwaway projects outside the checkout, in which a user's commands are run.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { root } from "../workspace.mjs";

const COMMAND_TIMEOUT_MS = 15 * 60_000;

/** `npm run` adds the checkout's programs and prefix to the environment; a user has neither. */
export const userEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_)|npm_config_(local_)?prefix|NODE_PATH|HOLDFAST_)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((dir) => !dir.endsWith(join("node_modules", ".bin")))
    .join(delimiter),
  npm_config_audit: "false",
  npm_config_loglevel: "warn",
  npm_config_fund: "false",
};

/** Gives the command's output, and rejects with it if the command fails. */
export async function run(cwd, command, ...args) {
  const options = { cwd, env: userEnv, timeout: COMMAND_TIMEOUT_MS, maxBuffer: 2 ** 26 };
  try {
    return (await promisify(execFile)(command, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout ?? ""}`.trim(), { cause: error });
  }
}

export function emptyProject(dir) {
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  return dir;
}

/** Installs our packages with the command that docs/installing.md gives. */
export function installPacked(dir, ...names) {
  return run(dir, process.execPath, join(root, "tarballs/install.mjs"), ...names);
}

/** A new repository with the files of HEAD, which may be detached and have no history. */
export async function repositoryOfHead(dir) {
  mkdirSync(dir, { recursive: true });
  await run(root, "git", "archive", "--output", `${dir}.tar`, "HEAD");
  await run(dir, "tar", "-xf", `${dir}.tar`);
  await run(dir, "git", "init", "--initial-branch=main");
  await run(dir, "git", "add", "--all");
  const settings = ["user.name=check", "user.email=check@localhost", "commit.gpgsign=false"];
  const flags = settings.flatMap((setting) => ["-c", setting]);
  await run(dir, "git", ...flags, "commit", "--quiet", "--no-verify", "--message=HEAD");
  return dir;
}
