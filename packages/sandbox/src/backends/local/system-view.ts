import { lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";

const PROGRAM_DIRS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/** The rest of /etc stays out: it holds passwords, keys and tokens. */
const ETC_FOR_PROGRAMS = /^(alternatives|ld\.so\.cache|passwd|group|hosts|fonts|java(-.+)?)$/;
/** Where applications, their settings and their data are often put among the programs. */
const NOT_PROGRAMS = ["/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/local/var"];

/**
 * The bubblewrap arguments that show the host's programs, read-only, and none of `privateDirs`.
 * Every mount slows every command, so there are few.
 */
export function systemView(privateDirs: readonly string[]): string[] {
  const etc = readdirSync("/etc")
    .filter((name) => ETC_FOR_PROGRAMS.test(name))
    .flatMap((name) => ["--ro-bind-try", `/etc/${name}`, `/etc/${name}`]);
  const hidden = [...NOT_PROGRAMS.filter(holdsAnything), ...privateDirs].flatMap(amongPrograms);
  const outermost = hidden.filter((dir) => !hidden.some((other) => dir.startsWith(`${other}/`)));
  return [
    ...PROGRAM_DIRS.flatMap(mirror),
    ...etc,
    ...[...new Set(outermost)].flatMap((dir) => ["--tmpfs", dir, "--remount-ro", dir]),
  ];
}

function mirror(path: string): string[] {
  const info = lstatSync(path, { throwIfNoEntry: false });
  if (!info) return [];
  return info.isSymbolicLink()
    ? ["--symlink", readlinkSync(path), path]
    : ["--ro-bind", path, path];
}

function holdsAnything(dir: string): boolean {
  try {
    return readdirSync(dir).length > 0;
  } catch {
    // What the host cannot read, the sandbox cannot either.
    return false;
  }
}

function amongPrograms(dir: string): string[] {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return [];
  const real = realpathSync(dir);
  // Some system accounts have a directory of programs, such as /usr/sbin, for a home.
  if (/^\/usr(\/local)?(\/(s?bin|lib\d*|share))?$/.test(real)) return [];
  return PROGRAM_DIRS.some((programs) => real.startsWith(`${programs}/`)) ? [real] : [];
}
