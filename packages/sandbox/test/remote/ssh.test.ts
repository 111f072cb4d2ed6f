import { execFileSync } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { startSshd } from "../../../../test-support/sshd.js";
import { SshConnections } from "../../src/backends/ssh/connections.js";
import { shellCommand } from "../../src/shell/quote.js";
import { ownSshd, sshHost } from "./ssh-host.js";
import { backendParams, PATH, processesWith } from "./support.js";

const SUCCESS = { outcome: "exited", exitCode: 0, stderr: "" };
const AWKWARD = [
  "a b",
  `it's "so"`,
  "two\nlines\n",
  "$(id) `id` $HOME",
  "-n",
  "é日本🙂",
  "\\ * %s",
  "",
];

let sshd;
beforeEach(async (context) => void (sshd ??= await startSshd(context)));
afterAll(() => sshd?.stop());

const inlineKeys = (spell = (text) => text) => ({
  identityData: spell(fs.readFileSync(sshd.settings.identityFile, "utf8")),
  knownHostsData: spell(fs.readFileSync(sshd.settings.knownHostsFile, "utf8")),
  identityFile: "/no/such/file",
  knownHostsFile: "/dev/null",
});

/** A TMPDIR that is short enough for a socket. */
function shortTempDir(): string {
  const dir = fs.mkdtempSync("/tmp/h %d é-");
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  return dir;
}

test("SB-40 the client's arguments and private files are as stated, until dispose", async () => {
  const connections = new SshConnections({ PATH });
  onTestFinished(() => connections.close());
  const { cfg } = backendParams({ ssh: { ...sshd.settings, ...inlineKeys() } }, "/");
  const session = await connections.openSession(cfg.ssh);

  const plain = await session.prepareExec({ remoteCommand: "true", env: {} });
  const pty = await session.prepareExec({ remoteCommand: "true", env: {}, tty: true });

  await Promise.all([plain.cleanup(), pty.cleanup()]);

  const config = plain.argv[2];
  const rest = ["127.0.0.1", expect.any(String)];
  expect(plain.argv).toEqual(["ssh", "-F", config, "-T", "-o", "RequestTTY=no", ...rest]);
  expect(pty.argv).toEqual(["ssh", "-F", config, "-tt", "-o", "RequestTTY=force", ...rest]);
  const understood = execFileSync("ssh", ["-G", "-F", config, "127.0.0.1"], { stdio: "pipe" });
  expect(understood.toString().split("\n")).toEqual(
    expect.arrayContaining([
      "batchmode yes",
      "connecttimeout 5",
      "serveraliveinterval 15",
      "serveralivecountmax 3",
      "stricthostkeychecking true",
    ]),
  );
  const files = fs
    .readdirSync(dirname(config))
    .filter((name) => name !== ".owner")
    .map((name) => join(dirname(config), name))
    .filter((file) => fs.statSync(file).isFile());
  expect(files.map((file) => fs.statSync(file).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  expect(fs.statSync(dirname(config)).mode & 0o777).toBe(0o700);

  await Promise.all([plain.cleanup(), pty.cleanup()]);
  await session.dispose();
  expect(files.filter((file) => fs.existsSync(file))).toEqual([]);
});

test.for([
  ["CRLF and a BOM", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["indentation and no last newline", (text) => text.trim().replaceAll(/^/gm, "  ")],
  ["typed \\n", (text) => text.replaceAll("\n", "\\n")],
])("SB-40 keys pasted with %s log in", async ([, spell]) => {
  const { run } = await sshHost({ ...sshd.settings, ...inlineKeys(spell) });

  expect(await run("cat a.txt")).toEqual({ ...SUCCESS, stdout: "seeded" });
});

test("SB-40 key files may have spaces, quotes and % in their paths", async () => {
  const settings = { ...sshd.settings };
  for (const name of ["identityFile", "knownHostsFile"]) {
    settings[name] = join(tempDir(), `100%h "#it's\\ ${name}`);
    fs.copyFileSync(sshd.settings[name], settings[name]);
  }

  expect(await (await sshHost(settings)).run("true")).toMatchObject(SUCCESS);
});

test.for([undefined, " ", "-oBatchMode=no", "-l@127.0.0.1", "127.0.0.1\nPort 1", "127.0.0.1:0"])(
  "SB-40 the target %j is refused before ssh runs",
  async (target) => {
    const { run } = await sshHost({ ...sshd.settings, target, command: "/no/such/ssh" });

    await expect(run("true")).rejects.toMatchObject({ code: "SANDBOX_CONFIG_INVALID" });
  },
);

test("SB-40 a config without inline keys is written again if it is lost", async () => {
  const TMPDIR = shortTempDir();
  const { run } = await sshHost(sshd.settings, { env: { TMPDIR } });
  await run("true");

  fs.unlinkSync(join(TMPDIR, fs.readdirSync(TMPDIR)[0], "0-config"));

  expect(await run("true")).toMatchObject(SUCCESS);
});

test("commands share one login, and nothing of it outlives the host", async () => {
  const TMPDIR = shortTempDir();
  const { run, close } = await sshHost(sshd.settings, { env: { TMPDIR } });
  const before = sshd.logins();

  for (let count = 0; count < 5; count++) await run("true");

  expect(sshd.logins() - before).toBe(1);
  const [privateDir] = fs.readdirSync(TMPDIR);
  expect(processesWith(privateDir)).toHaveLength(1);
  await close();
  expect(fs.readdirSync(TMPDIR)).toEqual([]);
  await expect.poll(() => processesWith(privateDir), { timeout: 20_000 }).toEqual([]);
});

test("more commands at once than sshd's MaxSessions all run, with a clean stderr", async () => {
  const { run } = await sshHost(sshd.settings);
  const meet = 'touch "in.$$"; until [ "$(ls in.* | wc -l)" = 14 ]; do sleep 0.1; done';

  const results = await Promise.all(Array.from({ length: 14 }, () => run(meet)));

  expect(results).toEqual(results.map(() => ({ ...SUCCESS, stdout: "" })));
});

test("the next command works after the master is killed, or the server restarts", async (context) => {
  const server = await ownSshd(context);
  const TMPDIR = shortTempDir();
  const { run } = await sshHost(server.settings, { env: { TMPDIR } });
  await run("echo kept > a.txt");

  const [master] = processesWith(fs.readdirSync(TMPDIR)[0]);
  process.kill(master, "SIGKILL");
  expect(await run("cat a.txt")).toEqual({ ...SUCCESS, stdout: "kept\n" });
  await server.restart();
  expect(await run("cat a.txt")).toEqual({ ...SUCCESS, stdout: "kept\n" });
});

test("SB-38 names, arguments and values arrive byte for byte, and no value is in an argv", async () => {
  const names = AWKWARD.filter(Boolean);
  const dir = tempDir(Object.fromEntries(names.map((name) => [`workspace/${name}/${name}`, name])));
  const { run } = await sshHost(sshd.settings, { dir });
  const SECRET = randomUUID();

  for (const text of names) {
    const command = `${shellCommand(["printf", "%s|", text, ""])} "$V"; cat ./*`;
    const { stdout } = await run(command, { workdir: text, env: { V: text } });
    expect(stdout).toBe(`${text}||${text}|${text}`);
  }
  const look = "cat /proc/[0-9]*/cmdline 2>/dev/null; printf %s $SECRET >&2";
  const { stdout, stderr } = await run(look, { env: { SECRET } });
  expect(stderr).toBe(SECRET);
  expect([stdout.includes("RequestTTY=no"), stdout.includes(SECRET)]).toEqual([true, false]);
});

test("SB-47 exit 255, death by a signal and a lost connection are told apart", async (context) => {
  const server = await ownSshd(context);
  const { run } = await sshHost(server.settings);
  const sleep = `sleep 600.${randomInt(1e9)}`;

  expect(await run("exit 255")).toMatchObject({ outcome: "exited", exitCode: 255 });
  expect(await run("kill -KILL $$")).toMatchObject({ exitCode: 137, stderr: "" });
  const lost = await run(`echo up; ${sleep}`, { onOutput: server.dropConnections });

  expect(lost).toMatchObject({ outcome: "transport-failed", stopConfirmed: true });
  expect(processesWith(sleep.slice(6))).toEqual([]);
  expect(await run("true")).toMatchObject(SUCCESS);
});

test("SB-47 a stop on a machine that has gone is reported as unconfirmed", async (context) => {
  const server = await ownSshd(context);
  const { run } = await sshHost(server.settings);

  const result = await run("while echo up; do sleep 0.1; done", {
    onOutput: () => void server.halt(),
  });

  expect(result).toMatchObject({ outcome: "transport-failed", stopConfirmed: false });
});

test("SB-47 after 20 timeouts and aborts no descendant is alive, and the next command runs", async () => {
  const { run } = await sshHost(sshd.settings);
  const seconds = `600.${randomInt(1e9)}`;
  const sleep = `sleep ${seconds}`;
  const family = `trap '' TERM HUP; (setsid ${sleep} &); (env -i ${sleep} 9>&- &); echo up; ${sleep}`;
  await run("true");

  for (let round = 0; round < 10; round++) {
    const abort = new AbortController();
    const aborted = await run(family, { signal: abort.signal, onOutput: () => abort.abort() });
    // From before the command's start to well after it.
    const timedOut = await run(family, { timeoutMs: 1 + round * 25 });

    expect(aborted).toMatchObject({ outcome: "aborted", stopConfirmed: true });
    expect(timedOut).toMatchObject({ outcome: "timed-out", stopConfirmed: true });
  }

  expect(processesWith(`sleep\0${seconds}`)).toEqual([]);
  expect(await run("cat a.txt")).toEqual({ ...SUCCESS, stdout: "seeded" });
});

test("SB-33 a terminal has the size asked for, and Ctrl-C reaches the command", async (context) => {
  const needsChown = !/^devpts .*gid=/m.test(fs.readFileSync("/proc/mounts", "utf8"));
  context.skip(needsChown && process.getuid() !== 0, "here only root's sshd can give a terminal");
  const { run } = await sshHost(sshd.settings);
  let keyboard;
  const terminal = { cols: 93, rows: 17, onOpen: (opened) => (keyboard = opened) };
  const command = "trap 'exit 7' INT; stty size; while :; do sleep 0.1; done";

  const result = await run(command, { terminal, onOutput: () => keyboard.write("\x03") });

  expect(result).toMatchObject({ exitCode: 7, stdout: expect.stringContaining("17 93") });
});

test("SB-28 removal deletes the root, and no sibling that another made", async () => {
  const { run, service, remote, rows } = await sshHost(sshd.settings);
  const root = dirname((await run("pwd")).stdout);
  const sibling = `${root}.bootstrap-${randomUUID()}`;
  fs.mkdirSync(sibling);
  expect(await rows()).toMatchObject([{ running: true, configLabel: sshd.settings.target }]);

  await service.recreate({ all: true });

  expect(fs.readdirSync(remote)).toEqual([basename(sibling)]);
});

test("SB-28 after a change of target, the old root is still the one to be removed", async (context) => {
  const before = await sshHost(sshd.settings);
  await before.run("true");
  await before.close();
  const other = await ownSshd(context);
  const both = [sshd, other].map(({ settings }) =>
    fs.readFileSync(settings.knownHostsFile, "utf8"),
  );
  const ssh = { ...other.settings, knownHostsData: both.join(""), workspaceRoot: tempDir() };
  fs.copyFileSync(sshd.settings.identityFile, ssh.identityFile);
  fs.copyFileSync(`${sshd.settings.identityFile}.pub`, `${ssh.identityFile}.pub`);
  const { run, rows, service } = await sshHost(ssh, { dir: before.dir });

  await expect(run("true")).rejects.toMatchObject({ code: "SANDBOX_SSH_TARGET_CHANGED" });
  expect(await rows()).toMatchObject([{ running: true, configLabelMatch: false }]);
  await service.recreate({ all: true });

  expect(fs.readdirSync(before.remote)).toEqual([]);
  expect(other.logins()).toBe(0);
  expect(await run("true")).toMatchObject(SUCCESS);
});
