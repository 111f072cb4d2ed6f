import { spawn } from "node:child_process";
import { readdir, readlink, realpath } from "node:fs/promises";
import { posix } from "node:path";
import { text } from "node:stream/consumers";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import { abortError, runProcess, type RunProcessOptions } from "../shell/run-process.js";
import { pathWithin } from "./paths.js";
import { extractTar } from "./scripts.js";
import type { RemoteShellUploadParams } from "./types.js";

/** The remote half of an upload. */
export function extractCommand(params: RemoteShellUploadParams): string {
  const { remoteDir, remoteRootDir, makeParents = true } = params;
  const root = remoteRootDir ?? remoteDir;
  const absolute = posix.isAbsolute(root) && posix.isAbsolute(remoteDir);
  const relative = absolute ? pathWithin(root, remoteDir) : undefined;
  if (relative !== undefined) return extractTar(root, relative, makeParents);
  const problem = `The remote directory ${remoteDir} must be an absolute path inside ${root}.`;
  throw new HoldfastError("SANDBOX_UPLOAD_REFUSED", problem);
}

// The walk keeps paths as latin1, which carries any bytes: a file's name need not be UTF-8.
const bytesOf = (path: string): Buffer => Buffer.from(path, "latin1");

export async function refuseEscapingLinks(localDir: string, signal?: AbortSignal): Promise<void> {
  const root = await realpath(localDir, "latin1");
  const directories = [root];
  for (const dir of directories) {
    if (signal?.aborted) throw abortError(signal);
    for (const entry of await readdir(bytesOf(dir), { withFileTypes: true, encoding: "latin1" })) {
      if (entry.isDirectory()) directories.push(`${dir}/${entry.name}`);
      else if (entry.isSymbolicLink()) await refuseIfEscaping(root, `${dir}/${entry.name}`);
    }
  }
}

async function refuseIfEscaping(root: string, link: string): Promise<void> {
  const target = await realpath(bytesOf(link), "latin1").catch(async () =>
    posix.resolve(posix.dirname(link), await readlink(bytesOf(link), "latin1")),
  );
  if (pathWithin(root, target) !== undefined) return;
  const problem = bytesOf(`The symlink ${link} leads out of ${root}, to ${target}.`).toString();
  const remedy = "Remove it, or put a copy of its target in its place.";
  throw new HoldfastError("SANDBOX_UPLOAD_REFUSED", problem, { remedy });
}

/** `tar | transport`. Both are spawned before the first await. */
export async function pipeTar(localDir: string, transport: RunProcessOptions): Promise<void> {
  const PATH = [transport.env["PATH"], "/usr/bin:/bin"].filter(Boolean).join(":");
  const tar = spawn("tar", ["-cf", "-", "."], {
    cwd: localDir,
    // Without COPYFILE_DISABLE, macOS adds a "._" file for each file.
    env: { PATH, COPYFILE_DISABLE: "1" },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const exit = new Promise<Error | number | null>((ended) => {
    tar.on("error", ended).on("exit", ended);
  });
  const notPacked = (cause: string): HoldfastError =>
    new HoldfastError("SANDBOX_UPLOAD_FAILED", `tar could not pack ${localDir}: ${cause}`);
  if (tar.pid === undefined) throw notPacked(messageOf(await exit));

  const complaint = text(tar.stderr).catch(() => "");
  try {
    await runProcess({ ...transport, stdin: tar.stdout });
    // The remote tar may accept an archive that lacks files, so ours must have ended well too.
    if ((await exit) !== 0) throw notPacked((await complaint).trim().slice(0, 2000));
  } finally {
    tar.kill("SIGKILL");
    tar.stdout.destroy();
    await exit;
  }
}
