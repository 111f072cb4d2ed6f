import { spawn } from "node-pty";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { BIN, eventually, holdfast } from "../../../test-support/holdfast.js";
import { needProgram } from "../../../test-support/programs.js";
import { startSshd } from "../../../test-support/sshd.js";

const BETWEEN_SNAPSHOTS = `
  before=$(stty -g)
  sh -c 'echo "pid $$"; exec "$@"' sh "$@"
  echo "ended with $?, terminal $([ "$(stty -g)" = "$before" ] && echo restored)"`;

/** Runs `holdfast sandbox shell` on a terminal, and waits for its prompt. */
async function openShell(dir) {
  const args = ["-c", BETWEEN_SNAPSHOTS, "sh", process.execPath, BIN, "sandbox", "shell"];
  const env = { PATH: process.env.PATH, HOME: dir };
  const terminal = spawn("/bin/sh", args, { cwd: dir, env, cols: 100, rows: 30 });
  onTestFinished(() => terminal.kill());
  let screen = "";
  terminal.onData((text) => (screen += text));
  const shows = (pattern) => eventually(() => expect(screen).toMatch(pattern));

  async function ending() {
    await shows(/ended with .*\r\n/);
    return /ended with .*/.exec(screen)[0];
  }

  await shows(/[$#] $/);
  return { terminal, shows, ending, pid: Number(/pid (\d+)/.exec(screen)[1]) };
}

async function dirFor(backend, context) {
  if (backend === "local") {
    needProgram(context, "bwrap", "bubblewrap");
    return tempDir();
  }
  const sshd = await startSshd(context);
  onTestFinished(() => sshd.stop());
  const ssh = { ...sshd.settings, workspaceRoot: tempDir() };
  const config = { agents: { defaults: { sandbox: { backend, ssh } } } };
  return tempDir({ "holdfast.config.json5": JSON.stringify(config) });
}

test.for(["local", "ssh"])(
  "SB-46 a shell on %s has a terminal that follows its size, and Ctrl+C stops only the job",
  async (backend, context) => {
    const { terminal, shows, ending } = await openShell(await dirFor(backend, context));
    terminal.write("stty size\r");
    await shows(/30 100\r\n/);

    terminal.write(`sh -c 'echo "job $((1+1))"; while sleep 0.1; do stty size; done'\r`);
    await shows(/job 2/);
    terminal.resize(132, 43);
    await shows(/43 132\r\n/);
    terminal.write("\u0003");
    await shows(/\^C[^]*[$#] $/);

    terminal.write('echo "status $? é"; exit 9\r');
    await shows(/status 130 é/);
    expect(await ending()).toBe("ended with 9, terminal restored");
  },
);

test("a shell that is told to end gives the terminal back", async (context) => {
  const { ending, pid } = await openShell(await dirFor("local", context));
  process.kill(pid, "SIGTERM");
  expect(await ending()).toBe("ended with 130, terminal restored");
});

test("a shell without a terminal points to exec", async () => {
  expect(await holdfast(tempDir(), "sandbox", "shell")).toMatchObject({
    code: 125,
    stderr: expect.stringContaining("sandbox exec"),
  });
});

test("SB-47 exec over ssh passes on words, and an exit code that ssh uses too", async (context) => {
  const dir = await dirFor("ssh", context);
  const exec = (...args) => holdfast(dir, "sandbox", "exec", ...args);
  const word = "<a> 'b'\n$(c) é";
  expect(await exec("--", "sh", "-c", 'printf %s "$0"; exit 255', word)).toEqual({
    code: 255,
    stdout: word,
    stderr: "",
  });
});
