import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../../test-support/files.js";
import { freePort } from "../../../../test-support/ports.js";
import { needProgram } from "../../../../test-support/programs.js";
import { shellCommand, shellQuote } from "../../src/shell/quote.js";
import { ownSshd, sshHost } from "./ssh-host.js";

const RUN = 'sh -c "$SSH_ORIGINAL_COMMAND"';

/** The failure is named, its row stays, and after `repair` the same runtime works. */
async function expectRecovery(host, error, repair) {
  await expect(host.run("true")).rejects.toMatchObject(error);
  const [{ runtimeId }] = await host.rows();
  await repair();
  expect(await host.run("cat a.txt")).toMatchObject({ exitCode: 0, stdout: "seeded" });
  expect(await host.rows()).toMatchObject([{ runtimeId, state: "ready" }]);
}

/** A server whose commands run through `prefix` until `repair` is called. */
async function brokenSshd(context, prefix: string[]) {
  const flag = join(tempDir({ broken: "" }), "broken");
  const forceCommand = `[ -e ${shellQuote(flag)} ] || exec ${RUN}\nexec ${shellCommand(prefix)} ${RUN}`;
  const { settings } = await ownSshd(context, { forceCommand });
  return { settings, repair: () => fs.rmSync(flag) };
}

test("SB-11 an unreachable host is named, before the first login and after it", async (context) => {
  const sshd = await ownSshd(context);
  const host = await sshHost(sshd.settings);
  const error = { code: "SANDBOX_SSH_UNREACHABLE", message: expect.stringContaining("refused") };

  for (let round = 0; round < 2; round++) {
    await sshd.halt();
    await expectRecovery(host, error, () => sshd.restart());
  }
  expect(sshd.logins()).toBe(2);
});

test("a target with a typo can be corrected", async (context) => {
  const { settings } = await ownSshd(context);
  const typo = await sshHost({ ...settings, target: `127.0.0.1:${await freePort()}` });
  await expect(typo.run("true")).rejects.toMatchObject({ code: "SANDBOX_SSH_UNREACHABLE" });
  await typo.close();

  const { run } = await sshHost(settings, { dir: typo.dir });

  expect(await run("true")).toMatchObject({ exitCode: 0 });
});

test("SB-11 a changed host key is named, and accepted only with checking off", async (context) => {
  const sshd = await ownSshd(context);
  const host = await sshHost(sshd.settings);
  await host.run("true");

  await sshd.restart({ newHostKey: true });

  await expect(host.run("true")).rejects.toMatchObject({ code: "SANDBOX_SSH_HOST_KEY_CHANGED" });
  expect(await host.service.recreate({ all: true })).toMatchObject({ removed: [], failed: [{}] });
  expect(await host.rows()).toHaveLength(1);
  const lax = { ...sshd.settings, knownHostsFile: undefined, strictHostKeyChecking: false };
  expect(await (await sshHost(lax)).run("true")).toMatchObject({ exitCode: 0, stderr: "" });
});

test.for([
  [{ knownHostsFile: "/dev/null" }, "SANDBOX_SSH_HOST_KEY_UNKNOWN"],
  [{ identityData: "not a key" }, "SANDBOX_SSH_LOGIN_REFUSED"],
  [{ identityFile: "/no/such/key" }, "SANDBOX_CONFIG_INVALID"],
  [{ command: "/no/such/ssh" }, "SANDBOX_PROGRAM_MISSING"],
])("SB-11 the setting %j gives %s", async ([setting, code], context) => {
  const { run, rows } = await sshHost({ ...(await ownSshd(context)).settings, ...setting });

  await expect(run("true")).rejects.toMatchObject({ code });

  expect(await rows()).toMatchObject([{ state: "pending" }]);
});

test.for(["tar", "python3"])(
  "SB-11 SB-29 a missing remote %s is named",
  async (missing, context) => {
    const bin = tempDir();
    for (const name of ["sh", "cat", "find", "id", "mkdir", "rm", "tar", "python3"]) {
      if (name !== missing) fs.symlinkSync(needProgram(context, name), join(bin, name));
    }
    const { settings, repair } = await brokenSshd(context, ["env", `PATH=${bin}`]);
    const host = await sshHost(settings);

    const message = expect.stringContaining(`"${missing}"`);
    await expectRecovery(host, { code: "SANDBOX_REMOTE_PROGRAM_MISSING", message }, repair);

    expect(fs.readdirSync(host.remote)).toHaveLength(1);
  },
);

test("SB-11 a remote disk that fills up during seeding is named", async (context) => {
  const workspaceRoot = tempDir();
  const bwrap = [needProgram(context, "bwrap", "bubblewrap"), "--dev-bind", "/", "/"];
  const smallDisk = [...bwrap, "--size", "65536", "--tmpfs", workspaceRoot];
  const { settings, repair } = await brokenSshd(context, smallDisk);
  const host = await sshHost({ ...settings, workspaceRoot });
  writeFiles(host.dir, { "workspace/big": randomBytes(5_000_000) });

  await expectRecovery(host, { code: "SANDBOX_REMOTE_DISK_FULL" }, repair);

  expect(fs.readdirSync(workspaceRoot)).toHaveLength(1);
});

test("a remote /tmp with no room for the command's script is named", async (context) => {
  const workspaceRoot = tempDir();
  const bwrap = [needProgram(context, "bwrap", "bubblewrap"), "--dev-bind", "/", "/"];
  const mounts = ["--size", "4096", "--tmpfs", "/tmp", "--bind", workspaceRoot, workspaceRoot];
  const { settings } = await brokenSshd(context, [...bwrap, ...mounts]);
  const { run } = await sshHost({ ...settings, workspaceRoot });

  await expect(run("true", { env: { BIG: "x".repeat(100_000) } })).rejects.toMatchObject({
    code: "SANDBOX_REMOTE_DISK_FULL",
    message: expect.stringContaining("Staging the command"),
  });
});
