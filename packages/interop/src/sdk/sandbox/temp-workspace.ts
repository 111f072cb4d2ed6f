import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface TempWorkspaceOptions {
  rootDir: string;
  prefix: string;
}

export interface TempWorkspace extends AsyncDisposable {
  /** Only its owner can enter it. */
  readonly dir: string;
  cleanup(): Promise<void>;
}

export function resolvePreferredOpenClawTmpDir(): string {
  return tmpdir();
}

export async function tempWorkspace(options: TempWorkspaceOptions): Promise<TempWorkspace> {
  await mkdir(options.rootDir, { recursive: true, mode: 0o700 });
  const dir = await mkdtemp(join(options.rootDir, options.prefix));
  const cleanup = (): Promise<void> => rm(dir, { recursive: true, force: true });
  return { dir, cleanup, [Symbol.asyncDispose]: cleanup };
}

export async function withTempWorkspace<Result>(
  options: TempWorkspaceOptions,
  work: (workspace: TempWorkspace) => Promise<Result>,
): Promise<Result> {
  const workspace = await tempWorkspace(options);
  try {
    return await work(workspace);
  } finally {
    await workspace.cleanup();
  }
}
