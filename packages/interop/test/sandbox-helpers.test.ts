import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { startSshd } from "../../../test-support/sshd.js";
import * as sdk from "../src/sdk/sandbox/index.js";

const ODD = `a b'c"$(echo no)\n-é`;
const sh = (line) => spawnSync("/bin/sh", ["-c", line], { encoding: "utf8" });

test("SB-21 a remote command runs in its directory, or not at all", () => {
  const dir = realpathSync(tempDir({ [`${ODD}/file`]: "" }));
  const run = (workdir) => sh(sdk.buildValidatedExecRemoteCommand({ command: "ls; pwd", workdir }));
  expect(run(join(dir, ODD)).stdout).toBe(`file\n${join(dir, ODD)}\n`);
  expect(run(join(dir, "missing"))).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining("missing"),
  });
  expect(() => sdk.buildValidatedExecRemoteCommand({ command: "echo 'a" })).toThrow(/quote/);
  expect(() => sdk.buildExecRemoteCommand({ command: "env", env: { A: "b" } })).toThrow(
    /prepareSshSandboxExec/,
  );
});

test("SB-21 the validation command accepts only real directories in the root", () => {
  const dir = realpathSync(tempDir({ [`root/${ODD}/file`]: "", "root2/file": "" }));
  const root = join(dir, "root");
  symlinkSync(join(dir, "root2"), join(root, "link"));
  const validate = (workdir) => {
    const { status, stdout } = sh(sdk.buildRemoteWorkdirValidationCommand({ workdir, root }));
    return status === 0 ? stdout : null;
  };
  expect([root, `${root}/${ODD}/`].map(validate)).toEqual([`${root}\n`, `${root}/${ODD}\n`]);
  const bad = [`${root}2`, `${root}/..`, `${root}/link`, `${root}/no`, `${root}/${ODD}/file`, "."];
  expect(bad.map(validate)).toEqual(bad.map(() => null));
});

test("SB-38 SB-40 an SSH session runs, stages and uploads, and leaves no file", async (context) => {
  const sshd = await startSshd(context);
  onTestFinished(() => sshd.stop());
  const first = await sdk.createSshSandboxSessionFromSettings(sshd.settings);
  const configText = `\uFEFFhost box\r\nHostName ${first.host}\n${readFileSync(first.configPath, "utf8")}`;
  const session = await sdk.createSshSandboxSessionFromConfigText({ configText });
  expect([session.host, statSync(session.configPath).mode & 0o777]).toEqual(["box", 0o600]);

  const remoteDir = join(tempDir({}), "up");
  await sdk.uploadDirectoryToSshTarget({ session, localDir: tempDir({ a: "A" }), remoteDir });
  const remoteCommand = sdk.buildRemoteCommand(["cat", join(remoteDir, "a")]);
  expect(String((await sdk.runSshSandboxCommand({ session, remoteCommand })).stdout)).toBe("A");

  const exec = { session, remoteCommand: "printenv VALUE", env: { VALUE: ODD } };
  const { argv } = await sdk.prepareSshSandboxExec(exec);
  expect(argv.join(" ")).not.toContain("echo no");
  const ran = await sdk.runPluginCommandWithTimeout({ argv, timeoutMs: 20_000 });
  expect(ran).toEqual({ code: 0, stdout: `${ODD}\n`, stderr: "" });

  for (const made of [first, session]) {
    await sdk.disposeSshSandboxSession(made);
    expect(existsSync(dirname(made.configPath))).toBe(false);
  }
});

test("disposing a session that a plugin made by hand deletes nothing", async () => {
  const configPath = join(tempDir({ config: "" }), "config");
  await sdk.disposeSshSandboxSession({ command: "ssh", host: "box", configPath });
  expect(existsSync(configPath)).toBe(true);
});

test("a plugin's command that is missing or too slow gives its cause", async () => {
  const run = (argv, timeoutMs) => sdk.runPluginCommandWithTimeout({ argv, timeoutMs });
  expect(await run(["sleep", "60"], 1)).toEqual({
    code: 1,
    stdout: "",
    stderr: "sleep timed out after 1 ms.",
  });
  expect((await run(["holdfast-no-such-program"], 20_000)).stderr).toContain("was not found");
  expect(await run(["sh", "-c", "echo no >&2; exit 3"], 20_000)).toMatchObject({ code: 3 });
});

test("sanitizeEnvVars leaves out credentials", () => {
  const env = { PATH: "/bin", EDITOR: "vi", openai_api_key: "k", AWS_SECRET_ACCESS_KEY: "k" };
  expect(sdk.sanitizeEnvVars({ ...env, GH_TOKEN: "t", UNSET: undefined })).toEqual({
    allowed: { PATH: "/bin", EDITOR: "vi" },
    blocked: ["openai_api_key", "AWS_SECRET_ACCESS_KEY", "GH_TOKEN"],
    warnings: [],
  });
  expect(sdk.sanitizeEnvVars(env, { strictMode: true }).allowed).toEqual({ PATH: "/bin" });
});

test("a temporary workspace is private, and goes also when the work fails", async () => {
  const options = { rootDir: tempDir({}), prefix: "sync-" };
  let used = "";
  const work = sdk.withTempWorkspace(options, async ({ dir }) => {
    used = dir;
    throw new Error(`mode ${(statSync(dir).mode & 0o777).toString(8)}`);
  });
  await expect(work).rejects.toThrow("mode 700");
  expect(existsSync(used)).toBe(false);
});

test("a rename needs both of its ends to be writable", () => {
  const resolve = sdk.createWritableRenameTargetResolver(
    ({ filePath, cwd }) => `${cwd}/${filePath}`,
    (target, action) => {
      if (target.endsWith("ro")) throw new Error(`Cannot ${action}.`);
    },
  );
  expect(resolve({ from: "a", to: "b", cwd: "/w" })).toEqual({ from: "/w/a", to: "/w/b" });
  expect(() => resolve({ from: "ro", to: "b" })).toThrow("Cannot rename files.");
  expect(() => resolve({ from: "a", to: "ro" })).toThrow("Cannot rename files.");
});
