import * as fs from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../../test-support/files.js";
import { assertCompleteCommand } from "../../src/backend-kit.js";
import { backendParams, exec, localShell, shellBackend, spawnSpec } from "./support.js";

test("SB-17 createSession alone gives a seeded workspace, commands and a bridge", async () => {
  const { handle, workspaceDir } = await shellBackend();
  const { cfg, ...params } = backendParams({ workspaceAccess: "rw" }, workspaceDir);
  const sandbox = { ...params, ...cfg, containerName: "x", containerWorkdir: handle.workdir };

  await handle.createFsBridge({ sandbox }).writeFile({ filePath: "b.txt", data: " written" });

  expect((await exec(handle, "cat a.txt b.txt")).stdout).toBe("seeded written");
  expect(fs.readdirSync(workspaceDir)).toEqual(["a.txt"]);
  expect(handle).toMatchObject({ id: "mine", runtimeId: basename(join(handle.workdir, "..")) });
});

test("SB-17 SB-18 the handle reports its options, and its paths follow the scope alone", async () => {
  const labels = { runtimeId: "lease-1", configLabel: "big", configLabelKind: "Size" };
  const { handle, remote } = await shellBackend();

  const named = await shellBackend({ remote, options: { ...labels, backendId: "cloud" } });
  const alike = await shellBackend({ remote, params: { scopeKey: "agent/main" } });

  expect(named.handle).toMatchObject({ ...labels, id: "cloud", workdir: handle.workdir });
  expect(alike.handle.workdir).not.toBe(handle.workdir);
});

test("SB-18 a preprovisioned directory is neither seeded nor refreshed", async () => {
  const remoteWorkspaceDir = tempDir({ "theirs.txt": "" });
  const { handle, remote } = await shellBackend({
    settings: { workspaceAccess: "rw" },
    params: { skillsWorkspaceDir: tempDir({ skill: "" }) },
    options: { preprovisionedWorkdir: { runtimeId: "placed", remoteWorkspaceDir } },
  });

  expect((await exec(handle, "pwd; ls -A")).stdout).toBe(`${remoteWorkspaceDir}\ntheirs.txt\n`);
  expect(handle.runtimeId).toBe("placed");
  expect(fs.readdirSync(remote)).toEqual([]);
});

test.for([
  ["none", ["workspace"]],
  ["ro", ["agent", "workspace"]],
])("SB-19 under access %s the root holds %j", async ([workspaceAccess, names]) => {
  const params = { scopeKey: "../Agent:é", agentWorkspaceDir: tempDir({ "AGENTS.md": "" }) };
  const { sh, root, remote } = await shellBackend({ settings: { workspaceAccess }, params });

  await sh("true");

  expect(root.slice(remote.length)).toMatch(/^\/holdfast-ssh-agent-[0-9a-f]+$/);
  expect(fs.readdirSync(root)).toEqual(names);
});

test.for([
  ...["/", "work", "/a/../b", "/a//b", "/a/"].map((remoteWorkspaceDir) => ({
    options: { preprovisionedWorkdir: { runtimeId: "x", remoteWorkspaceDir } },
  })),
  { settings: { docker: { binds: ["/a:/b"] } } },
  { remote: "relative" },
])("SB-19 %j is refused", async (setup) => {
  await expect(shellBackend(setup)).rejects.toMatchObject({ code: "SANDBOX_CONFIG_INVALID" });
});

test("SB-20 SB-34 seeding waits, is retried, and each session is disposed", async () => {
  let down = true;
  const buildCommand = (params) => localShell(down ? { remoteCommand: "exit 9" } : params);
  const { handle, sh, log } = await shellBackend({ session: { buildCommand } });
  expect(log).toEqual([]);

  await expect(sh("true")).rejects.toMatchObject({ code: "SANDBOX_REMOTE_FAILED" });
  down = false;
  expect((await exec(handle, "cat a.txt")).stdout).toBe("seeded");
  await expect(sh("exit 2")).rejects.toMatchObject({ code: 2 });
  await expect(exec(handle, "true", { env: { "-": "" } })).rejects.toThrow("not a valid name");

  expect(log.join(" ")).toBe(Array(5).fill("open dispose").join(" "));
});

test("SB-20 a root that vanishes is seeded again", async () => {
  const { handle, sh, root } = await shellBackend();
  await sh("true");

  fs.rmSync(root, { recursive: true });
  expect((await exec(handle, "cat a.txt")).stdout).toBe("seeded");
  fs.rmSync(root, { recursive: true });
  expect(await sh(`cat '${handle.workdir}/a.txt'`)).toBe("seeded");
});

test("SB-20 under rw, and only then, skills are replaced before each command", async () => {
  const params = { skillsWorkspaceDir: tempDir({ one: "" }) };
  const { handle } = await shellBackend({ settings: { workspaceAccess: "rw" }, params });
  const list = "cd .openclaw; ls -A . sandbox-skills | xargs";

  const first = await exec(handle, `${list}; touch sandbox-skills/planted`);
  writeFiles(params.skillsWorkspaceDir, { two: "" });

  expect(first.stdout).toBe(".: sandbox-skills sandbox-skills: one\n");
  expect((await exec(handle, list)).stdout).toBe(".: sandbox-skills sandbox-skills: one two\n");
  expect((await exec((await shellBackend({ params })).handle, "ls -A")).stdout).toBe("a.txt\n");
});

test.for(["tar -xof", ".old"])(
  "SB-20 a root that vanishes before the skills' step with %s is not made again in part",
  async (step) => {
    let doomed: string | undefined;
    function buildCommand(params) {
      if (doomed && params.remoteCommand.includes(step)) fs.rmSync(doomed, { recursive: true });
      return localShell(params);
    }
    const { handle, root } = await shellBackend({
      settings: { workspaceAccess: "rw" },
      params: { skillsWorkspaceDir: tempDir({ one: "" }) },
      session: { buildCommand },
    });
    await exec(handle, "true");

    doomed = root;
    await expect(exec(handle, "true")).rejects.toMatchObject({ code: "SANDBOX_REMOTE_FAILED" });
    doomed = undefined;

    expect(fs.existsSync(root)).toBe(false);
    expect((await exec(handle, "cat a.txt")).stdout).toBe("seeded");
  },
);

test("SB-20 a symlink cannot lead the refresh of skills out of the workspace", async () => {
  const outside = tempDir({ "sandbox-skills/keep": "" });
  const params = { skillsWorkspaceDir: tempDir({ one: "" }) };
  const { handle } = await shellBackend({ settings: { workspaceAccess: "rw" }, params });
  await exec(handle, `rm -r .openclaw; ln -s '${outside}' .openclaw`);

  await expect(exec(handle, "true")).rejects.toMatchObject({ code: "SANDBOX_UPLOAD_REFUSED" });

  expect(fs.readdirSync(outside, { recursive: true })).toHaveLength(2);
});

test("SB-21 validateWorkdir gives real directories inside the roots, and null for the rest", async () => {
  const real = tempDir();
  const remote = join(tempDir(), "link");
  fs.symlinkSync(real, remote);
  const { handle, root } = await shellBackend({
    remote,
    files: { "-sub\n/deep/a": "" },
    settings: { workspaceAccess: "rw" },
    params: { agentWorkspaceDir: tempDir() },
  });
  await exec(handle, "ln -s ./-sub* inner; ln -s /tmp outer; mkdir ../workspace2");
  const realRoot = join(real, basename(root));
  const validate = (dirs) => Promise.all(dirs.map((dir) => handle.validateWorkdir(dir)));

  expect(await validate([handle.workdir, "-sub\n", `${root}/agent`])).toEqual(
    ["workspace", "workspace/-sub\n", "agent"].map((name) => `${realRoot}/${name}`),
  );
  const refused = ["..", "../workspace2", "/tmp", "outer", "inner/deep", "none", "-sub\n/deep/a"];
  expect(await validate(refused)).toEqual(refused.map(() => null));
});

test.for([
  ["echo 'a", "single quote"],
  ['echo "a', "double quote"],
  ["echo `a", "backquote"],
  ['echo "$(a)" $(b', "command substitution"],
  ["echo $((1 + 2", "arithmetic"],
  ["echo ${a", "parameter"],
  ["cat <<EOF\nbody\n EOF", "here-document"],
  ["cat <<'EOF'", "here-document"],
  ["git checkout <branch-name>", "<branch-name>"],
  ["deploy <app> --now", "<app>"],
  ["$(".repeat(1e6), "nested"],
])("SB-21 an incomplete command is refused before any launch (%#)", async ([command, reason]) => {
  const { handle, log } = await shellBackend();

  await expect(exec(handle, command)).rejects.toMatchObject({
    code: "SANDBOX_COMMAND_MALFORMED",
    message: expect.stringContaining(reason),
  });
  expect(log).toEqual([]);
});

test.for([
  `echo "it's" 'a "b' \\' \\" # don't`,
  "cat <<-'A' <<B\n\tit's <name>\n\tA\n$(\nB\necho done",
  `echo "$(echo ")")" "\${a:-it's}" \${b:-'}'} \${#c} $# a#'b'`,
  "echo $((1 << (2 + 3))) $((a<b>c))",
  "sort <in>out; sort <in> out; echo '<name>' \"<b>\"",
  "case $a in x) echo 1;; (y) echo 2;; esac",
  `echo "$(case a in a) echo 'x';; esac)"`,
  "git commit -m \"$(cat <<'EOF'\nIt's (done\nEOF\n)\"",
])("SB-21 the complete command %j passes", (command) => {
  expect(() => assertCompleteCommand(command)).not.toThrow();
});

test("SB-9 SB-32 the exec spec has the transport's cwd and the session's check", async () => {
  const cwd = tempDir();
  const assertCurrent = () => {};
  const buildCommand = (params) => ({ ...localShell(params), cwd });
  const { handle } = await shellBackend({ session: { buildCommand, assertCurrent } });

  const spec = await handle.buildExecSpec({ command: "true", env: {}, usePty: false });

  expect(spec).toMatchObject({ cwd, assertCurrent, stdinMode: "pipe-open" });
  await handle.finalizeExec({ status: "failed", exitCode: null, token: spec.finalizeToken });
  expect(fs.existsSync(spec.argv.at(-1).split(" ").at(-1))).toBe(false);
});

test("SB-47 a command that is stopped on its way never starts", async () => {
  const { handle } = await shellBackend();
  const cleanup = handle.prepareProcessCleanup({});
  const spec = await handle.buildExecSpec({ command: "echo ran", env: cleanup.env, usePty: false });

  await cleanup.terminate();

  expect((await spawnSpec(spec)).stdout).toBe("");
});

test("SB-47 a stop that finds no process leaves nothing on the remote", async () => {
  const cleanup = (await shellBackend()).handle.prepareProcessCleanup({});
  await cleanup.terminate();
  const mark = cleanup.env.HOLDFAST_EXEC_ID;
  expect(fs.readdirSync("/tmp").filter((name) => name.includes(mark))).toEqual([]);
});
