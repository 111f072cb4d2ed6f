import { execFileSync } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { createRemoteShellSandboxSession } from "../../src/backend-kit.js";
import { localShell, PATH, processesWith, spawnSpec } from "./support.js";

const open = (options = {}) =>
  createRemoteShellSandboxSession({ buildCommand: localShell, ...options });
const scriptOf = ({ argv }) => /\/tmp\/holdfast-exec-\S+/.exec(argv.at(-1))[0];

/** Passes `allowed` checks, and then throws. */
function revokedAfter(allowed: number) {
  return () => {
    if (allowed-- <= 0) throw new Error("revoked");
  };
}

test("SB-30 SB-36 each launch, a cleanup's too, asks buildCommand anew", async () => {
  const buildCommand = vi.fn(localShell);
  const session = open({ buildCommand });
  const remoteDir = join(tempDir(), "up");

  await session.runCommand({ remoteCommand: "true" });
  await session.uploadDirectory({ localDir: tempDir({ a: "1" }), remoteDir });
  const prepared = await session.prepareExec({ remoteCommand: "true", env: {} });
  expect(buildCommand).toHaveBeenCalledTimes(4);
  expect(fs.readdirSync(remoteDir)).toEqual(["a"]);

  buildCommand.mockImplementationOnce(() => localShell({ remoteCommand: "echo no >&2; exit 1" }));
  await expect(prepared.cleanup()).rejects.toThrow("no");
  expect(fs.existsSync(scriptOf(prepared))).toBe(true);
  await prepared.cleanup();
  expect(fs.existsSync(dirname(scriptOf(prepared)))).toBe(false);
});

test("SB-31 SB-32 the transport has buildCommand's env and cwd, and the command its own", async () => {
  const cwd = tempDir();
  const env = { PATH, TOKEN: "transport" };
  const buildCommand = ({ remoteCommand }) => ({
    argv: ["sh", "-c", 'echo "$TOKEN $PWD"; exec env -i sh -c "$0"', remoteCommand],
    env,
    cwd,
  });

  const prepared = await open({ buildCommand }).prepareExec({
    remoteCommand: 'echo "[$TOKEN] $MINE $#"',
    env: { MINE: "remote" },
  });

  expect({ env: prepared.env, cwd: prepared.cwd }).toEqual({ env, cwd });
  expect((await spawnSpec(prepared)).stdout).toBe(`transport ${cwd}\n[] remote 0\n`);
});

test("SB-33 SB-38 a terminal is asked of the command alone, and TERM has a default", async () => {
  const buildCommand = vi.fn(localShell);
  const session = open({ buildCommand });
  const term = async (env) => {
    const prepared = await session.prepareExec({ remoteCommand: "echo $TERM", env, tty: true });
    return (await spawnSpec(prepared)).stdout;
  };

  expect([await term({}), await term({ TERM: "vt100" })]).toEqual(["xterm-256color\n", "vt100\n"]);
  expect(buildCommand.mock.calls.map(([{ tty }]) => tty)).toEqual([false, true, false, true]);
  const piped = await session.runCommand({ remoteCommand: "cat", stdin: "in", tty: true });
  expect(piped.stdout.toString()).toBe("in");
});

test("SB-34 formatFailure words a failure, and dispose runs once", async () => {
  const dispose = vi.fn(async () => {});
  const session = open({ dispose, formatFailure: (stderr, code) => `${code}: ${stderr}` });

  const failed = session.runCommand({ remoteCommand: "printf bad >&2; exit 4" });

  await expect(failed).rejects.toMatchObject({ message: "4: bad" });
  await Promise.all([session.dispose(), session.dispose()]);
  expect(dispose).toHaveBeenCalledOnce();
});

test("SB-35 a runtime revoked before a command, or during an upload's walk, spawns nothing", async () => {
  const buildCommand = vi.fn(localShell);
  const revoked = (allowed) => open({ buildCommand, assertCurrent: revokedAfter(allowed) });

  await expect(revoked(0).runCommand({ remoteCommand: "true" })).rejects.toThrow("revoked");
  const upload = revoked(1).uploadDirectory({ localDir: tempDir(), remoteDir: tempDir() });
  await expect(upload).rejects.toThrow("revoked");

  expect(buildCommand).not.toHaveBeenCalled();
});

test("SB-35 SB-36 SB-38 a runtime revoked during staging is refused, and its script removed", async () => {
  let staged;
  const session = open({
    buildCommand: (params) => (staged ??= localShell(params)) && localShell(params),
    assertCurrent: () => staged && revokedAfter(0)(),
  });

  await expect(session.prepareExec({ remoteCommand: "true", env: {} })).rejects.toThrow("revoked");

  expect(fs.existsSync(scriptOf(staged))).toBe(false);
});

test("SB-37 output is byte-exact, and a failure carries its code and output", async () => {
  const stdin = randomBytes(300_000);
  const remoteCommand = "echo out; echo ' bad ' >&2; exit 3";
  const result = { code: 3, stdout: Buffer.from("out\n"), stderr: Buffer.from(" bad \n") };

  expect((await open().runCommand({ remoteCommand: "cat", stdin })).stdout.equals(stdin)).toBe(
    true,
  );
  expect(await open().runCommand({ remoteCommand, allowFailure: true })).toEqual(result);
  await expect(open().runCommand({ remoteCommand })).rejects.toMatchObject({
    message: "bad",
    ...result,
  });
});

test("SB-37 endless output, an abort and an empty argv each reject", async () => {
  const endless = open().runCommand({ remoteCommand: "exec cat /dev/zero" });
  await expect(endless).rejects.toMatchObject({ code: "SANDBOX_OUTPUT_TOO_LARGE" });

  const abort = new AbortController();
  const waiting = open().runCommand({ remoteCommand: "exec sleep 600", signal: abort.signal });
  abort.abort(new Error("mine"));
  await expect(waiting).rejects.toMatchObject({ name: "AbortError" });

  const empty = open({ buildCommand: () => ({ argv: [], env: {} }) });
  await expect(empty.runCommand({ remoteCommand: "true" })).rejects.toThrow("empty argv");
});

test("SB-37 an upload keeps names, modes and inner symlinks", async () => {
  const localDir = tempDir({ "-rf": "1", "a b/'$(x)\"\nü": "2", "run.sh": "3" });
  const notUtf8 = Buffer.concat([Buffer.from(`${localDir}/`), Buffer.from([0xff, 0xfe])]);
  fs.mkdirSync(notUtf8);
  fs.chmodSync(join(localDir, "run.sh"), 0o755);
  fs.symlinkSync("../run.sh", join(localDir, "a b/link"));
  fs.symlinkSync("not-yet", join(localDir, "dangling"));
  const remoteRootDir = tempDir();
  const remoteDir = join(remoteRootDir, "-x/it's\n*");

  await open().uploadDirectory({ localDir, remoteDir, remoteRootDir });

  execFileSync("diff", ["-r", "--no-dereference", localDir, remoteDir]);
  expect(fs.statSync(join(remoteDir, "run.sh")).mode & 0o777).toBe(0o755);
});

test.for([
  ["an absolute one", { "sub/link": "/usr" }],
  ["a dangling one", { "sub/link": "../../nowhere" }],
  ["one that leaves by way of another", { "sub/up": "..", link: "sub/up/.." }],
])("SB-37 an upload refuses a symlink that leaves: %s", async ([, links]) => {
  const [localDir, remoteDir] = [tempDir({ "sub/a": "" }), tempDir()];
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(localDir, name));

  await expect(open().uploadDirectory({ localDir, remoteDir })).rejects.toMatchObject({
    code: "SANDBOX_UPLOAD_REFUSED",
    message: expect.stringContaining(localDir),
  });
  expect(fs.readdirSync(remoteDir)).toEqual([]);
});

test.for(["../outside", "link", "link/new"])(
  "SB-37 an upload refuses the remote target %s",
  async (target) => {
    const base = tempDir({ "root/a": "", "outside/a": "" });
    const remoteRootDir = join(base, "root");
    fs.symlinkSync("../outside", join(remoteRootDir, "link"));
    const params = { remoteDir: `${remoteRootDir}/${target}`, remoteRootDir };

    const upload = open().uploadDirectory({ localDir: tempDir({ b: "" }), ...params });

    await expect(upload).rejects.toThrow(/inside|leaves its root/);
    expect(fs.readdirSync(join(base, "outside"))).toEqual(["a"]);
  },
);

test("an upload fails if the local tar does, although the archive is sound", async () => {
  const bin = tempDir({ tar: `#!/bin/sh\nPATH=${PATH} tar "$@"; echo unreadable >&2; exit 2` });
  fs.chmodSync(join(bin, "tar"), 0o755);
  const buildCommand = ({ remoteCommand }) => ({
    argv: ["/bin/sh", "-c", `PATH=${PATH}; ${remoteCommand}`],
    env: { PATH: bin },
  });

  const params = { localDir: tempDir({ a: "" }), remoteDir: tempDir() };

  await expect(open({ buildCommand }).uploadDirectory(params)).rejects.toMatchObject({
    code: "SANDBOX_UPLOAD_FAILED",
    message: expect.stringContaining("unreadable"),
  });
});

test("SB-38 the script is private, in no argv, and gone when the command starts", async () => {
  const buildCommand = vi.fn(localShell);
  const prepared = await open({ buildCommand }).prepareExec({
    remoteCommand: 'printf %s "$KEY"; ls "$0" 2>/dev/null',
    env: { KEY: "s3cret" },
  });
  const script = scriptOf(prepared);

  expect([dirname(script), script].map((path) => fs.statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
  expect(JSON.stringify(buildCommand.mock.calls)).not.toContain("s3cret");
  expect((await spawnSpec(prepared)).stdout).toBe("s3cret");
  expect(fs.existsSync(dirname(script))).toBe(false);
});

test.for([
  ["short", ` a\\\n\n%s 'b' \\n `],
  ["long", "x".repeat(5000)],
  ["not ASCII", "é\u0001\t日本"],
])("SB-38 a value that is %s is staged byte for byte", async ([, V]) => {
  const prepared = await open().prepareExec({ remoteCommand: 'printf %s "$V"', env: { V } });

  expect((await spawnSpec(prepared)).stdout).toBe(V);
});

test("SB-38 a shell whose printf is a program does not give it the script", async () => {
  const bin = tempDir({ printf: '#!/bin/sh\necho "$@" >>"$0.log"' });
  fs.chmodSync(join(bin, "printf"), 0o755);
  const buildCommand = ({ remoteCommand }) => ({
    argv: ["bash", "--norc", "-c", `enable -n printf\n${remoteCommand}`],
    env: { PATH: `${bin}:${PATH}` },
  });

  const params = { remoteCommand: "echo $KEY", env: { KEY: "s3cret" } };
  const prepared = await open({ buildCommand }).prepareExec(params);

  expect((await spawnSpec(prepared)).stdout).toBe("s3cret\n");
  expect(fs.readdirSync(bin)).toEqual(["printf"]);
});

test("with mayOverlap, a command need not wait for its staging to end, and dispose ends that", async () => {
  const seconds = `600.${randomInt(1e9)}`;
  const buildCommand = vi.fn(localShell).mockImplementationOnce(({ remoteCommand }) => ({
    argv: ["sh", "-c", `echo "$0"; sh -c "$0"; exec sleep ${seconds}`, remoteCommand],
    env: { PATH },
  }));
  const session = open({ buildCommand, mayOverlap: () => true });

  const prepared = await session.prepareExec({ remoteCommand: "echo ran", env: {} });

  expect((await spawnSpec(prepared)).stdout).toBe("ran\n");
  await expect.poll(() => processesWith(`sleep\0${seconds}`), { timeout: 20_000 }).toHaveLength(1);
  await session.dispose();
  expect(processesWith(seconds)).toEqual([]);
});

test("with mayOverlap, a staging that gets only part of its script still fails", async () => {
  const buildCommand = ({ remoteCommand }) =>
    localShell({ remoteCommand: `head -n 2 | { ${remoteCommand}\n}` });
  const session = open({ buildCommand, mayOverlap: () => true });

  const staging = session.prepareExec({ remoteCommand: "true", env: {} });

  await expect(staging).rejects.toMatchObject({ code: 1 });
});

test.for([{ "A-B": "" }, { "1A": "" }, { "A=B": "" }, { "A\n": "" }, { A: "s3cret\0" }])(
  "SB-38 the environment %j is rejected",
  async (env) => {
    await expect(open().prepareExec({ remoteCommand: "true", env })).rejects.toMatchObject({
      code: "SANDBOX_ENV_INVALID",
      message: expect.not.stringContaining("s3cret"),
    });
  },
);
