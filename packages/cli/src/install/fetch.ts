import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import { extract } from "tar";
import { NPM_OPTIONS, withoutScripts } from "./npm.js";
import { run } from "./run.js";
import type { Source } from "./spec.js";
import type { Draft } from "./versions.js";

/** Puts the package's own files in the draft. Nothing of the package runs. */
export async function fetchPackage(
  source: Source,
  draft: Draft,
  signal: AbortSignal,
): Promise<void> {
  if (source.kind === "git") await clone(source.url, source.ref, draft, signal);
  else if (source.kind === "file") await unpack(source.path, draft);
  else await unpack(await download(source.spec, draft, signal), draft);
  // It could name a program for npm to run, or a registry to be sent the user's token.
  await rm(join(draft.packageDir, ".npmrc"), { force: true, recursive: true });
}

/** Not through npm, which would install the repository's dependencies and may run `prepare`. */
async function clone(
  url: string,
  ref: string | undefined,
  { packageDir, workDir }: Draft,
  signal: AbortSignal,
): Promise<void> {
  // Links are checked out as plain files, as a tarball's are dropped: one could lead anywhere.
  const options = ["--quiet", "--config=core.symlinks=false", ...(ref ? [] : ["--depth=1"])];
  await run("git", ["clone", ...options, "--", url, packageDir], { cwd: workDir, signal });
  if (ref) await run("git", ["checkout", "--quiet", ref, "--"], { cwd: packageDir, signal });
  // It holds the URL, credentials included.
  await rm(join(packageDir, ".git"), { recursive: true });
}

async function download(spec: string, { workDir }: Draft, signal: AbortSignal): Promise<string> {
  // Without one, npm would take a project further up for its own.
  await writeFile(join(workDir, "package.json"), "{}");
  const into = join(workDir, "download");
  await mkdir(into);
  // npm's cache keeps the URL that it was given.
  const cache = spec.includes("://") ? [`--cache=${join(workDir, "cache")}`] : [];
  const options = [...NPM_OPTIONS, ...cache, `--pack-destination=${into}`];
  const env = await withoutScripts(workDir);
  await run("npm", ["pack", ...options, "--", spec], { cwd: workDir, signal, env });
  const [name = ""] = await readdir(into);
  return join(into, name);
}

async function unpack(file: string, { packageDir }: Draft): Promise<void> {
  await mkdir(packageDir);
  try {
    await extract({
      file,
      cwd: packageDir,
      strip: 1,
      strict: true,
      preserveOwner: false,
      filter: (_, entry) => "type" in entry && entry.type.endsWith("File"),
    });
  } catch (cause) {
    const problem = `The tarball cannot be unpacked (${messageOf(cause)}).`;
    throw new HoldfastError("INSTALL_FAILED", problem, { remedy: "Make it with `npm pack`." });
  }
}
