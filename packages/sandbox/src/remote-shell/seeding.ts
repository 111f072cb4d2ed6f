import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { newStagingDir } from "./scratch.js";
import { beginSeeding, publishSeed, removeTree, replaceTree } from "./scripts.js";
import { CLEANUP_TIMEOUT_MS } from "./session.js";
import type { RemoteShellSandboxSession } from "./types.js";

const SKILLS_PARENT = ".openclaw";
const SKILLS_NAME = "sandbox-skills";

export interface Seed {
  root: string;
  /** Local directories, by their names in the root. */
  trees: Record<string, string>;
  reservation: string | undefined;
}

/** Makes the root, unless it exists. It appears whole or not at all. */
export async function seedRoot(
  session: RemoteShellSandboxSession,
  { root, trees, reservation }: Seed,
): Promise<void> {
  const staging = newStagingDir(root, reservation);
  await removingOnFailure(session, staging, async () => {
    const { stdout } = await session.runCommand({ remoteCommand: beginSeeding(root, staging) });
    // A login script may have printed first.
    if (stdout.toString().endsWith("present\n")) return;
    for (const [name, localDir] of Object.entries(trees)) {
      const remoteDir = `${staging}/${name}`;
      await session.uploadDirectory({ localDir, remoteDir, remoteRootDir: staging });
    }
    await session.runCommand({ remoteCommand: publishSeed(root, staging) });
  });
}

/** Uploads beside the old skills and then swaps, so a running command never sees half of them. */
export async function refreshSkills(
  session: RemoteShellSandboxSession,
  workdir: string,
  localDir: string,
): Promise<void> {
  const fresh = `${SKILLS_NAME}.${randomUUID()}`;
  const remoteDir = `${workdir}/${SKILLS_PARENT}/${fresh}`;
  await removingOnFailure(session, remoteDir, async () => {
    if (existsSync(localDir)) {
      // A root that was just removed must not come back with only the skills in it.
      const upload = { localDir, remoteDir, remoteRootDir: workdir, makeParents: false };
      await session.uploadDirectory(upload);
    }
    const remoteCommand = replaceTree(workdir, SKILLS_PARENT, SKILLS_NAME, fresh);
    await session.runCommand({ remoteCommand });
  });
}

async function removingOnFailure(
  session: RemoteShellSandboxSession,
  remoteDir: string,
  work: () => Promise<void>,
): Promise<void> {
  try {
    await work();
  } catch (error) {
    const signal = AbortSignal.timeout(CLEANUP_TIMEOUT_MS);
    // The first failure is the one to report.
    await session
      .runCommand({ remoteCommand: removeTree(remoteDir), isCleanup: true, signal })
      .catch(() => {});
    throw error;
  }
}
