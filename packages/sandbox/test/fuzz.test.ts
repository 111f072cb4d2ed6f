import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzz, PATHS, soup, unlessRefused } from "../../../test-support/fuzz.js";
import { formatTarget, parseTarget } from "../src/backends/ssh/target.js";
import { locateRequest, mountsOf } from "../src/bridge/mounts.js";
import { assertCompleteCommand } from "../src/remote-shell/command-check.js";
import { pathWithin, runtimeRootOf } from "../src/remote-shell/paths.js";
import { shellCommand } from "../src/shell/quote.js";

const SHELL = [
  "'",
  '"',
  "`",
  "$(",
  "$((",
  "${",
  ")",
  "}",
  "(",
  "\\",
  "#",
  "<<",
  "<",
  "\n",
  " ",
  "a",
  ";",
];

/** Follows a path name by name, as a file system without links does. */
function walk(from: string, path: string): string {
  const names = path.startsWith("/") ? [] : from.split("/").filter(Boolean);
  for (const name of path.split("/")) {
    if (name === "..") names.pop();
    else if (name !== "" && name !== ".") names.push(name);
  }
  return `/${names.join("/")}`;
}

test("a caller's path is found exactly when it leads into a mount", () => {
  const dirs = {
    workspaceDir: "/srv/a",
    agentWorkspaceDir: "/srv/b",
    workspaceAccess: "rw",
  } as const;
  const mounts = mountsOf(dirs, "/workspace");
  const start = fc.constantFrom("", "/workspace", "/agent", "/srv/a", "../workspace", "/srv/");
  const path = fc.tuple(start, PATHS).map((parts) => parts.join(""));
  return fuzz(
    3000,
    fc.property(path, fc.oneof(fc.constant("."), path), (filePath, cwd) => {
      const reached = walk(walk("/workspace", cwd), filePath)
        .replace(/^\/workspace(?=\/|$)/, "/srv/a")
        .replace(/^\/agent(?=\/|$)/, "/srv/b");
      const isInside = /^\/srv\/[ab](\/|$)/.test(reached) && !reached.includes("\0");
      const found = unlessRefused(["SANDBOX_PATH_REFUSED"], () =>
        locateRequest(mounts, filePath, cwd),
      );
      expect(found && join(found.mount.hostRoot, ...found.names)).toBe(
        isInside ? reached : undefined,
      );
    }),
  );
});

test("a remote path is within its root exactly when it leads there, and a scope is one name", () =>
  fuzz(
    2000,
    fc.property(PATHS, (path) => {
      const isInside = /^\/srv\/a(\/|$)/.test(walk("/", `/srv/a${path}`));
      expect(pathWithin("/srv/a", `/srv/a${path}`) !== undefined).toBe(isInside);
      expect(runtimeRootOf("/srv", path)).toMatch(/^\/srv\/[a-z0-9-]{1,64}$/);
    }),
  ));

test("an SSH target is refused, or has no option in it and survives being written out", () =>
  fuzz(
    3000,
    fc.property(
      soup(["a", "B", "@", ":", "22", "0", "[", "]", "[::1]", "[a.b]", "-", ".", " "], 6),
      (text) => {
        const target = unlessRefused(["SANDBOX_CONFIG_INVALID"], () => parseTarget(text));
        if (!target) return;
        for (const part of [target.user ?? "a", target.host]) expect(part).toMatch(/^[^\s-]\S*$/);
        const written = formatTarget(target);
        expect(formatTarget(parseTarget(written))).toBe(written);
      },
    ),
  ));

test("the shell reads quoted words back, and the check lets them through", () => {
  const word = soup([...SHELL, "*", "$a", "~"]).map((it) =>
    Buffer.from(it.replaceAll("\0", "")).toString(),
  );
  return fuzz(
    30,
    fc.property(fc.array(word, { minLength: 10, maxLength: 20 }), (words) => {
      const command = shellCommand(["printf", String.raw`%s\0`, ...words]);
      assertCompleteCommand(command);
      expect(execFileSync("sh", ["-c", command]).toString().split("\0")).toEqual([...words, ""]);
    }),
  );
});

test("the check of a command ends on any text, with its own error or none", () =>
  fuzz(
    3000,
    fc.property(soup(SHELL, 20), (command) => {
      expect(() =>
        unlessRefused(["SANDBOX_COMMAND_MALFORMED"], () => assertCompleteCommand(command)),
      ).not.toThrow();
    }),
  ));

test("a command that the shell parses is never refused as cut off", () => {
  const filled = (inner: fc.Arbitrary<string>, ...forms: string[]) =>
    fc.tuple(fc.constantFrom(...forms), inner).map(([form, text]) => form.replace("_", () => text));
  const { command } = fc.letrec<Record<string, string>>((tie) => ({
    word: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        "a",
        "a#b",
        "'\"('",
        '"\'"',
        '")"',
        "\\'",
        "$((1<<2))",
        "$(((1)+(2)))",
        "${#a}",
        "$#",
        "`a`",
        "case",
        "esac",
      ),
      filled(tie("command"), "$( _\n)", '"$( _\n)"', '"\'$( _\n)"'),
      filled(tie("word"), "${a:-_}", "_#'\n'", "a\\ #_"),
    ),
    command: fc.oneof(
      { maxDepth: 3 },
      filled(
        tie("word"),
        "echo _",
        "echo _ # it's",
        "cat <<'E' _\n'(\nE\n:",
        "cat <<-E _\n\tit's\n\tE\n:",
      ),
      filled(
        tie("command"),
        "( _\n)",
        "{ _\n}",
        "case a in a) _\n;; esac",
        "case a in (a) :;; b|c) _\nesac",
        "f() { _\n}",
        "a |\n_",
      ),
    ),
  }));
  return fuzz(
    200,
    fc.property(command, (text) => {
      // Only parsed: nothing is run.
      fc.pre(spawnSync("sh", ["-n", "-c", text]).status === 0);
      expect(() => assertCompleteCommand(text)).not.toThrow();
    }),
  );
});

test.for([
  "echo a\\ #'\n'",
  `echo "$(case a in a) echo '"';; esac)"`,
  `echo "$(case a in a) echo "it's";; esac)"`,
  "cat <<E $(echo a\n)\nit's\nE",
  `echo "$(echo \${a:-'"'})"`,
  "echo $(echo case a in b) $(case a in esac) $(case a in a) if :; then :; fi esac)",
])("SB-21 the complete command %j passes", (command) => {
  expect(() => assertCompleteCommand(command)).not.toThrow();
});

test("an address in brackets cannot begin with a dot", () => {
  expect(() => parseTarget("[.]")).toThrow("not a valid target");
});
