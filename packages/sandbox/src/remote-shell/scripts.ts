// What runs on the remote. Each function gives a line for a POSIX shell.
import { shellCommand } from "../shell/quote.js";
import { refuse } from "./failures.js";
import { EXEC_DIR_PREFIX, STAGING_INFIX, tagOf } from "./scratch.js";

export function shellScript(script: string, args: readonly string[] = []): string {
  return `exec ${shellCommand(["/bin/sh", "-c", script, "holdfast-sandbox", ...args])}`;
}

// Neither find nor rm follows a symlink.
const REMOVE_TREE = `
remove_tree() {
  [ -e "$1" ] || [ -L "$1" ] || return 0
  rm -rf "$1" 2>/dev/null && return
  find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \\;
  rm -rf "$1"
}`;

// Whoever owns the parent can swap the root, so that must be this user or the administrator.
const CHECK_OWNERS = `
root=$1 parent=\${1%/*}/
check_parent() {
  for path in "\${parent%/}" "$parent"; do
    [ -n "$(find "\${path:-/}" -prune \\( -user "$(id -u)" -o -user 0 \\))" ] ||
      ${refuse("not owned", '"${parent%/}"')}
  done
}
root_exists() {
  [ -e "$root" ] || [ -L "$root" ] || return 1
  check_parent
  [ -d "$root" ] && [ ! -L "$root" ] && [ -O "$root" ] || ${refuse("not owned", '"$root"')}
}`;

// Goes to "$1/$2" a step at a time, so that no symlink is followed and nothing is made outside.
// The parent of "$1" must exist.
const ENTER = `
enter() {
  [ -d "$1" ] || mkdir "$1"
  cd -P "$1" || exit
  rest=$2
  while [ -n "$rest" ]; do
    step=\${rest%%/*}; rest=\${rest#"$step"}; rest=\${rest#/}; expected=\${PWD%/}/$step
    [ -L "./$step" ] || mkdir -p "./$step" || exit
    cd -P "./$step" 2>/dev/null && [ "$PWD" = "$expected" ] ||
      ${refuse("leaves its root", '"$1/$2"')}
  done
}`;

const NEED = `
need() { command -v "$1" >/dev/null || ${refuse("program is missing", '"$1"')}; }`;

/** Prints `present` if the root exists. Otherwise it makes the staging directory. */
export function beginSeeding(root: string, staging: string): string {
  const script = `${CHECK_OWNERS}${NEED}
if root_exists; then echo present; exit; fi
need tar; need python3
(umask 077; mkdir -p "$parent") || exit
check_parent
mkdir -m 700 "$2"`;
  return shellScript(script, [root, staging]);
}

const RENAME_WITHOUT_REPLACING = `
import ctypes, errno, os, sys
source, target = map(os.fsencode, sys.argv[1:])
libc = ctypes.CDLL(None, use_errno=True)
if hasattr(libc, "renameat2"):
    failed = libc.renameat2(-100, source, -100, target, 1)  # AT_FDCWD, RENAME_NOREPLACE
elif hasattr(libc, "renameatx_np"):
    failed = libc.renameatx_np(-2, source, -2, target, 4)  # AT_FDCWD, RENAME_EXCL
else:
    sys.exit("the system has neither renameat2 nor renameatx_np")
if failed and ctypes.get_errno() != errno.EEXIST:
    sys.exit("the no-replace rename failed: " + os.strerror(ctypes.get_errno()))
`;

/** Makes the staging directory the root, or removes it if another initializer came first. */
export function publishSeed(root: string, staging: string): string {
  const script = `${CHECK_OWNERS}${REMOVE_TREE}
python3 -I -S -c "$3" "$2" "$root" && remove_tree "$2" && root_exists`;
  return shellScript(script, [root, staging, RENAME_WITHOUT_REPLACING]);
}

export function removeTree(path: string): string {
  return shellScript(`${REMOVE_TREE}\nremove_tree "$1"`, [path]);
}

/**
 * Leaves alone what is someone else's. Staging goes first, so that a seed under way cannot become
 * the root afterwards. A directory that is still being written is left to its writer.
 */
export function removeRoot(root: string, reservation?: string): string {
  const script = `${REMOVE_TREE}
remove_own() { [ -L "$1" ] || [ ! -O "$1" ] || remove_tree "$1"; }
[ -z "$2" ] || for dir in "$1"${STAGING_INFIX}*-"$2" ${EXEC_DIR_PREFIX}*-"$2"; do
  remove_own "$dir" 2>/dev/null
done
remove_own "$1"`;
  return shellScript(script, [root, reservation === undefined ? "" : tagOf(reservation)]);
}

export function extractTar(root: string, relativeDir: string, makeParents: boolean): string {
  // With -o the files belong to the user who logs in, also if that is root.
  const script = `${NEED}${ENTER}
need tar
${makeParents ? 'mkdir -p "$1" || exit' : ""}
enter "$1" "$2"; LC_ALL=C exec tar -xof -`;
  return shellScript(script, [root, relativeDir]);
}

/** In `root/relativeDir`, puts `fresh` in the place of `name`. Without `fresh`, only removes. */
export function replaceTree(
  root: string,
  relativeDir: string,
  name: string,
  fresh: string,
): string {
  // If another process refreshes at the same moment, mv puts our tree inside theirs.
  const script = `${ENTER}${REMOVE_TREE}
enter "$1" "$2"
mv "./$3" "./$4.old" 2>/dev/null
if [ -d "./$4" ]; then mv "./$4" "./$3" && remove_tree "./$3/$4" || exit; fi
remove_tree "./$4.old"`;
  return shellScript(script, [root, relativeDir, name, fresh]);
}

/** Prints the real path of directory `$1/$2`, or nothing if a symlink leads there from `$1`. */
export const REAL_DIRECTORY = `
[ ! -L "$1" ] || [ "$3" = placed ] || exit 0
cd -P "$1" 2>/dev/null || exit 0
expected=$PWD\${2:+/$2}
cd -P "./$2" 2>/dev/null && [ "$PWD" = "$expected" ] || exit 0
printf '\\0%s' "$PWD"`;
