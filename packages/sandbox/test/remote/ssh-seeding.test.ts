import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { shellQuote } from "../../src/shell/quote.js";
import { ownSshd, sshHost } from "./ssh-host.js";
import { backendParams, PATH } from "./support.js";

const RUN = 'sh -c "$SSH_ORIGINAL_COMMAND"';

let TMPDIR;
beforeAll(() => {
  TMPDIR = fs.mkdtempSync("/tmp/holdfast-seeder-");
  buildSync({
    entryPoints: [join(import.meta.dirname, "seeder.ts")],
    outfile: join(TMPDIR, "seeder.mjs"),
    bundle: true,
    platform: "node",
    format: "esm",
    conditions: ["holdfast-source"],
  });
});
afterAll(() => fs.rmSync(TMPDIR, { recursive: true }));

function startSeeder(ssh, files) {
  const args = [join(TMPDIR, "seeder.mjs"), JSON.stringify(backendParams({ ssh }, tempDir(files)))];
  return promisify(execFile)(process.execPath, args, { env: { PATH, TMPDIR } });
}

test("SB-23 SB-24 SB-26 eight processes that seed at once leave one whole workspace", async (context) => {
  const arrivals = tempDir();
  // No one publishes until all eight have uploaded.
  const forceCommand = `case $SSH_ORIGINAL_COMMAND in *renameat2*)
    cd ${shellQuote(arrivals)} && touch $$
    while [ -e $$ ] && [ "$(ls | wc -l)" -lt 8 ]; do sleep 0.05; done
  esac; exec ${RUN}`;
  const { settings } = await ownSshd(context, { forceCommand });
  const workspaceRoot = tempDir();
  const filesOf = (owner) =>
    Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`${owner}-${index}`, owner]));

  const ended = await Promise.all(
    Array.from("abcdefgh", (owner) => startSeeder({ ...settings, workspaceRoot }, filesOf(owner))),
  );

  const workdir = ended[0].stdout;
  expect(fs.readdirSync(arrivals)).toHaveLength(8);
  expect(fs.readdirSync(workspaceRoot)).toEqual([basename(dirname(workdir))]);
  expect(fs.readdirSync(dirname(workdir))).toEqual(["workspace"]);
  const names = fs.readdirSync(workdir);
  const found = names.map((name) => [name, fs.readFileSync(join(workdir, name), "utf8")]);
  expect(Object.fromEntries(found)).toEqual(filesOf(found[0][1]));
});

test.for(["process", "connection"])(
  "SB-23 SB-27 the death of the %s in mid-upload leaves no partial root",
  async (victim, context) => {
    const flags = tempDir({ hold: "" });
    const forceCommand = `cd ${shellQuote(flags)}
    case $SSH_ORIGINAL_COMMAND in *-xof*) if [ -e hold ]; then
      { head -c 1000000; touch halfway; while [ -e hold ]; do sleep 0.05; done; } | ${RUN}; exit
    fi; esac; exec ${RUN}`;
    const sshd = await ownSshd(context, { forceCommand });
    const ssh = { ...sshd.settings, workspaceRoot: tempDir() };
    const big = randomBytes(8_000_000);
    const doomed = startSeeder(ssh, { big });
    await expect.poll(() => fs.readdirSync(flags), { timeout: 50_000 }).toContain("halfway");

    if (victim === "process") doomed.child.kill("SIGKILL");
    else sshd.dropConnections();
    await expect(doomed).rejects.toThrow("Command failed");
    fs.rmSync(join(flags, "hold"));

    // Only a process that lives on can remove its staging directory.
    const left = fs.readdirSync(ssh.workspaceRoot).map((name) => name.includes(".bootstrap-"));
    expect(left).toEqual(victim === "process" ? [true] : []);
    const { stdout: workdir } = await startSeeder(ssh, { big });
    expect(fs.readFileSync(join(workdir, "big")).equals(big)).toBe(true);
  },
);

/** A host whose server stalls the launches that match `pattern`, until `resume`. */
async function hostThatStalls(context, pattern: string) {
  const flags = tempDir({ hold: "" });
  const forceCommand = `cd ${shellQuote(flags)}
  case $SSH_ORIGINAL_COMMAND in ${pattern})
    printf %s "$SSH_ORIGINAL_COMMAND" >next && mv next stalled
    while [ -e hold ]; do sleep 0.05; done
  esac; exec ${RUN}`;
  const host = await sshHost((await ownSshd(context, { forceCommand })).settings);
  async function stalledLaunch() {
    await expect.poll(() => fs.readdirSync(flags), { timeout: 50_000 }).toContain("stalled");
    return fs.readFileSync(join(flags, "stalled"), "utf8");
  }
  return { ...host, stalledLaunch, resume: () => fs.rmSync(join(flags, "hold")) };
}

test("SB-10 SB-28 a seed that a recreate overtakes is not published, and may be retried", async (context) => {
  const { run, service, remote, stalledLaunch, resume } = await hostThatStalls(
    context,
    "*renameat2*",
  );
  const overtaken = run("true").catch((error) => error);
  await stalledLaunch();

  await service.recreate({ all: true });
  resume();

  expect(await overtaken).toMatchObject({ code: "SANDBOX_RUNTIME_REMOVED", retryable: true });
  expect(fs.readdirSync(remote)).toEqual([]);
  expect(await run("cat a.txt")).toMatchObject({ stdout: "seeded" });
});

test("SB-28 removal deletes a script that was staged and never ran", async (context) => {
  const { run, service, stalledLaunch, resume } = await hostThatStalls(
    context,
    "'exec /bin/sh /tmp/holdfast-exec-'*",
  );
  const overtaken = run("true");
  const script = (await stalledLaunch()).split(" ").at(-1);
  expect(fs.existsSync(script)).toBe(true);

  await service.recreate({ all: true });

  expect(fs.existsSync(dirname(script))).toBe(false);
  resume();
  expect((await overtaken).exitCode).not.toBe(0);
});
