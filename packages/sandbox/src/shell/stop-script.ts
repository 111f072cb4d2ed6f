/** The variable that marks a command's processes. */
export const MARK_VARIABLE = "HOLDFAST_EXEC_ID";

const FILE_PREFIX = "/tmp/.holdfast-";

/**
 * Runs ahead of a command. It opens a second mark, a descriptor, which outlives `env -i`. And it
 * gives up if the stop came first: the stop leaves its note before it looks for marks, and the
 * command is marked before it looks for the note, so one of the two sees the other.
 */
export const START_GUARD: string = [
  `holdfast_mark=${FILE_PREFIX}$${MARK_VARIABLE}`,
  `{ command exec 9>"$holdfast_mark" && rm -f "$holdfast_mark"; } 2>/dev/null || :`,
  `if [ -d "$holdfast_mark.stop" ]; then rmdir "$holdfast_mark.stop"; exit 137; fi`,
  "unset holdfast_mark",
].join("; ");

/**
 * Prints `pid:start` for each live process of the command: those that carry a mark or were found
 * before, their descendants, and the members of sessions that one of them leads. The start time
 * tells a process from a later one with its number.
 */
const SELECT_PROCESSES = String.raw`
  BEGIN { count = split(known, list, " "); for (i = 1; i <= count; i++) seen[list[i]] = 1 }
  { split($0, path, "/"); pid = path[3] }
  path[4] !~ /^stat:/ { ours[pid] = 1; next }
  {
    # The name before the last ")" may hold anything, even a newline, so the last line wins.
    sub(/.*\) /, "")
    alive[pid] = ($1 != "Z" && $1 != "X") || $18 > 1
    parent[pid] = $2; session[pid] = $4; key[pid] = pid ":" $20
  }
  END {
    for (pid in key) if (key[pid] in seen) ours[pid] = 1
    do {
      grew = 0
      for (pid in key) {
        if (pid in ours) continue
        if ((parent[pid] in ours) || (session[pid] in ours)) { ours[pid] = 1; grew = 1 }
      }
    } while (grew)
    for (pid in key) if ((pid in ours) && alive[pid]) print key[pid]
  }
`;

// Small images have no ps, so this reads /proc. The mark comes on stdin.
const FUNCTIONS = String.raw`
export LC_ALL=C
read -r mark
file=${FILE_PREFIX}$mark
found=
fail() { echo "$1" >&2; exit 1; }
[ -r /proc/self/stat ] || fail "it has no /proc to find them in"
for tool in awk grep ls sed sort; do
  command -v "$tool" >/dev/null || fail "it has no $tool"
done

scan() {
  found=$({
    echo "${MARK_VARIABLE}=$mark" | grep -lsF -f - /proc/[0-9]*/environ
    ls -l /proc/[0-9]*/fd/9 2>/dev/null | sed -n "s|.* \(/proc/[0-9]*/fd\)/9 -> .*$mark.*|\1|p"
    grep -s '' /proc/[0-9]*/stat /dev/null
  } | awk -v known="$(echo $found)" '${SELECT_PROCESSES}') || fail "its processes cannot be listed"
  found=$(echo "$found" | sort)
}

send() { kill -s "$1" $(echo "$found" | sed 's/:.*//') 2>/dev/null; }
`;

export const INTERRUPT_SCRIPT: string = `${FUNCTIONS}
scan
[ -n "$found" ] || exit 1
send INT
exit 0
`;

/** With `note` as its argument, it leaves the note that `START_GUARD` looks for. */
export const TERMINATE_SCRIPT: string = `${FUNCTIONS}
[ "$1" != note ] || mkdir "$file.stop" 2>/dev/null
started= frozen= empty_scans=0 round=0
while [ $((round += 1)) -le 60 ]; do
  scan
  if [ -z "$found" ]; then
    # One scan can miss a process that forks and exits under it.
    [ $((empty_scans += 1)) -ge 2 ] || continue
    if [ -n "$started" ]; then
      rm -f "$file"
      rmdir "$file.stop" 2>/dev/null
    fi
    echo stopped
    exit 0
  fi
  started=yes empty_scans=0
  # Freeze the whole tree first: killing a parent would cut the trail to its unmarked children.
  if [ "$found" != "$frozen" ] && [ "$round" -le 20 ]; then
    send STOP
    frozen=$found
  else
    send KILL
    [ "$round" -le 20 ] || sleep 0.1
  fi
done
fail "these are still running: $(echo $found | sed 's/:[0-9]*//g')"
`;
