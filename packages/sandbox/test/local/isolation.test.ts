import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { needProgram } from "../../../../test-support/programs.js";
import { systemView } from "../../src/backends/local/system-view.js";
import { shellCommand } from "../../src/shell/quote.js";
import { runShell, scratchDir } from "../bridge/support.js";
import { openLocal } from "./support.js";

beforeEach((context) => void needProgram(context, "bwrap", "bubblewrap"));

test("SB-46 a command cannot reach a server on the host's loopback", async () => {
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const connect = `bash -c 'exec 3<>/dev/tcp/127.0.0.1/${port}'`;
  const { run } = await openLocal();

  expect((await runShell({ script: connect })).code).toBe(0);
  expect((await run(connect)).output).toContain("Connection refused");
});

test("SB-46 the system is read-only, and a command has no capabilities to change that", async () => {
  const { run } = await openLocal();
  const writable = 'if [ -w "$p" ]; then echo "$p"; fi';
  const places = "/ /usr /usr/bin /etc /etc/passwd /proc/sys/kernel/core_pattern /tmp /workspace";
  expect((await run(`for p in ${places}; do ${writable}; done`)).output).toBe("/tmp\n/workspace\n");
  const { output } = await run("cat /proc/self/status");
  expect(output).toMatch(/CapPrm:\s+0+\nCapEff:\s+0+\n/);
  expect(output).toMatch(/NoNewPrivs:\s+1/);
});

test("SB-46 the host's home, data, secrets and processes are out of sight", async () => {
  const { run, dir } = await openLocal();
  const paths = [homedir(), dir, "/home", "/var", "/run", "/etc/shadow", "/etc/ssh"];
  const seen = `for p in ${shellCommand(paths)}; do if [ -e "$p" ]; then echo "$p"; fi; done`;
  expect(await run(seen)).toMatchObject({ exitCode: 0, output: "" });
  expect((await run("cat /proc/[0-9]*/comm")).output).toMatch(/^bwrap\n(sh|cat)\n$/);
});

test("SB-46 a private directory among the programs is covered", () => {
  const view = systemView(["/usr/share/doc", "/usr/sbin", "/no/such"]).join(" ");
  expect(view).toContain("--tmpfs /usr/share/doc");
  expect(view).not.toMatch(/--tmpfs (\/usr\/sbin|\/no)/);
});

test("SB-46 /tmp is each command's own", async () => {
  const { run } = await openLocal();
  expect((await run("ls -A /tmp; touch /tmp/mine; ls -A /tmp")).output).toBe("mine\n");
  expect((await run("ls -A /tmp")).output).toBe("");
});

test("SB-46 a command gets its own environment, which bubblewrap does not act on", async () => {
  const { run } = await openLocal({ env: { ...process.env, HOST_SECRET: "x" } });
  const { output } = await run("env | cut -d= -f1", { env: { ASKED: "1" } });
  const names = output.split("\n").filter((name) => !["", "_", "SHLVL"].includes(name));
  expect(names.sort()).toEqual(["ASKED", "HOME", "LANG", "PATH", "PWD"]);

  // The loader complains in each program that it is asked to preload this into.
  const env = { LD_PRELOAD: "/no/such.so" };
  expect((await run('echo "$LD_PRELOAD"', { env })).output).toBe("/no/such.so\n");
  expect((await run("/bin/true", { env })).output).toContain("cannot be preloaded");
});

test.for([
  ["rw", 0, "changed\n"],
  ["none", 0, "from the host"],
  ["ro", 1, "from the host"],
] as const)(
  "SB-46 the workspace is mounted as %s allows",
  async ([workspaceAccess, code, left]) => {
    const { run, workspaceDir } = await openLocal({ workspaceAccess });
    expect((await run("cat /workspace/notes")).output).toBe("from the host");
    expect((await run("echo changed | tee notes")).exitCode).toBe(code);
    expect((await run("touch /agent/notes")).exitCode).toBe(1);
    expect(readFileSync(join(workspaceDir, "notes"), "utf8")).toBe(left);
  },
);

test("a workdir is a directory of the workspace, also by way of a symlink", async () => {
  const { run, workspaceDir } = await openLocal({ workspaceAccess: "rw" });
  mkdirSync(join(workspaceDir, "skills"));
  symlinkSync("/workspace/skills", join(workspaceDir, "inside"));
  symlinkSync("/usr", join(workspaceDir, "outside"));
  expect((await run("pwd", { workdir: "inside" })).output).toBe("/workspace/skills\n");
  for (const workdir of ["outside", "notes", "missing", "/usr"]) {
    await expect(run("pwd", { workdir })).rejects.toMatchObject({ field: "workdir" });
  }
});

test("SB-46 without bubblewrap it says how to install it", async () => {
  await expect(openLocal({ env: { PATH: scratchDir() } })).rejects.toThrow(
    "sudo apt-get install bubblewrap",
  );
});

test("SB-46 where namespaces are forbidden it says what to allow", async () => {
  const bin = scratchDir();
  const refusal = "echo 'bwrap: No permissions to create new namespace' >&2; exit 1";
  writeFileSync(join(bin, "bwrap"), `#!/bin/sh\n${refusal}\n`, { mode: 0o755 });
  await expect(openLocal({ env: { PATH: bin } })).rejects.toThrow("user.max_user_namespaces");
});

test("SB-47 bubblewrap's failure is told from a command that exits 1 in its words", async () => {
  const { run, workspaceDir } = await openLocal();
  expect(await run("echo 'bwrap: no' >&2; exit 1")).toMatchObject({ outcome: "exited" });
  rmSync(workspaceDir, { recursive: true });
  expect(await run("true")).toMatchObject({
    outcome: "transport-failed",
    cause: expect.stringContaining(workspaceDir),
  });
  expect(existsSync(workspaceDir)).toBe(false);
});
