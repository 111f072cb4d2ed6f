import * as fs from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { localShell, PATH, shellBackend } from "./support.js";

const isRoot = process.getuid() === 0;
const isPublishing = ({ remoteCommand }) => remoteCommand.includes("renameat2");

/** A backend whose publishing step is what `replace` makes of it. */
function publishing(replace, setup = {}) {
  const buildCommand = (params) => (isPublishing(params) ? replace(params) : localShell(params));
  return shellBackend({ ...setup, session: { buildCommand } });
}

test("SB-23 SB-25 SB-29 all trees wait in a private sibling, which becomes the root", async () => {
  let before;
  const { sh, remote, root } = await publishing(
    (params) => {
      const [staging, ...others] = fs.readdirSync(remote);
      const { mode, ino } = fs.statSync(join(remote, staging));
      before = { staging, others, mode: mode & 0o777, ino };
      return localShell(params);
    },
    { settings: { workspaceAccess: "ro" }, params: { agentWorkspaceDir: tempDir({ b: "" }) } },
  );

  await sh("true");

  expect(before).toEqual({
    staging: expect.stringMatching(`^${basename(root)}\\.bootstrap-[0-9a-f-]{36}$`),
    others: [],
    mode: 0o700,
    ino: fs.statSync(root).ino,
  });
  const tree = fs.readdirSync(root, { recursive: true, encoding: "utf8" }).sort();
  expect(tree).toEqual(["agent", "agent/b", "workspace", "workspace/a.txt"]);
});

test("SB-24 SB-26 SB-29 a later initializer leaves even an emptied root alone", async () => {
  const { sh, remote, root } = await publishing((params) => {
    fs.mkdirSync(root);
    return localShell(params);
  });

  await sh("true");

  expect(fs.readdirSync(remote, { recursive: true })).toEqual([basename(root)]);
});

test("SB-25 SB-27 an existing root is trusted, and a stranded sibling is not taken for one", async () => {
  const first = await shellBackend();
  const stranded = `${first.root}.bootstrap-old`;
  fs.mkdirSync(join(stranded, "workspace"), { recursive: true });
  await first.sh(`mv '${first.handle.workdir}/a.txt' '${first.handle.workdir}/edited'`);

  await (await shellBackend({ remote: first.remote })).sh("true");

  expect(fs.readdirSync(first.handle.workdir)).toEqual(["edited"]);
  expect(fs.readdirSync(stranded, { recursive: true })).toEqual(["workspace"]);
});

test("SB-26 a failure removes its own staging, read-only parts too, and follows no link", async () => {
  const outside = tempDir({ "locked/keep": "" });
  const remote = tempDir({ "other.bootstrap-1/keep": "" });
  fs.chmodSync(join(outside, "locked"), 0o500);
  // Root would pass through a read-only directory.
  const asOwner = isRoot ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  const buildCommand = (params) => {
    if (!isPublishing(params)) {
      return { argv: [...asOwner, ...localShell(params).argv], env: { PATH } };
    }
    const sabotage = `cd "$0"/holdfast-*/workspace && ln -s "$1" link && chmod 0 a/b a; exit 1`;
    return { argv: ["sh", "-c", sabotage, remote, outside], env: { PATH } };
  };
  const { sh } = await shellBackend({ remote, files: { "a/b/c": "" }, session: { buildCommand } });

  await expect(sh("true")).rejects.toMatchObject({ code: "SANDBOX_REMOTE_FAILED" });

  expect(fs.readdirSync(remote)).toEqual(["other.bootstrap-1"]);
  expect(fs.statSync(join(outside, "locked")).mode & 0o777).toBe(0o500);
  fs.chmodSync(join(outside, "locked"), 0o700);
});

test("SB-29 a system without a no-replace rename publishes nothing", async () => {
  const { sh, remote } = await publishing(({ remoteCommand }) =>
    localShell({ remoteCommand: remoteCommand.replace('"renameat2"', '"no_such_call"') }),
  );

  await expect(sh("true")).rejects.toThrow("neither renameat2 nor renameatx_np");

  expect(fs.readdirSync(remote)).toEqual([]);
});

test("SB-36 a runtime revoked in mid-seeding still removes its staging", async () => {
  const remote = tempDir();
  const assertCurrent = () => {
    if (fs.readdirSync(remote).length > 0) throw new Error("revoked");
  };
  const { sh } = await shellBackend({ remote, session: { assertCurrent } });

  await expect(sh("true")).rejects.toThrow("revoked");

  expect(fs.readdirSync(remote)).toEqual([]);
});

test("a root that is a symlink is not trusted", async () => {
  const { sh, root } = await shellBackend();
  fs.symlinkSync(tempDir(), root);

  await expect(sh("true")).rejects.toMatchObject({ code: "SANDBOX_REMOTE_ROOT_UNTRUSTED" });
});

// Only root can give a directory away.
test.runIf(isRoot).for(["root", "remote"])("another user's %s is not trusted", async (which) => {
  const backend = await shellBackend();
  fs.mkdirSync(backend[which], { recursive: true });
  fs.chownSync(backend[which], 65_534, 65_534);

  await expect(backend.sh("true")).rejects.toMatchObject({ code: "SANDBOX_REMOTE_ROOT_UNTRUSTED" });

  expect(fs.readdirSync(backend[which])).toEqual([]);
});
