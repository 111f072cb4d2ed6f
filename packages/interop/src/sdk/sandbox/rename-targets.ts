interface Rename {
  from: string;
  to: string;
  cwd?: string | undefined;
}

/** For a bridge's `rename`: gives both ends, once each is known to be writable. */
export function createWritableRenameTargetResolver<Target>(
  resolveTarget: (params: { filePath: string; cwd?: string | undefined }) => Target,
  ensureWritable: (target: Target, action: string) => void,
): (rename: Rename) => { from: Target; to: Target } {
  function writable(filePath: string, cwd: string | undefined): Target {
    const target = resolveTarget({ filePath, cwd });
    ensureWritable(target, "rename files");
    return target;
  }
  return ({ from, to, cwd }) => ({ from: writable(from, cwd), to: writable(to, cwd) });
}
