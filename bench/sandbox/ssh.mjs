import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellCommand, shellQuote } from "@holdfast/sandbox/backend-kit";
import { timesAsLong, timesFaster } from "../kernel/rounds.mjs";
import { COMMAND, millisecondsEach, runBare, runInSandbox, withSandboxes } from "./measure.mjs";

const DIRECTORIES = 100;
const FILES_EACH = 100;

function bareSsh({ port, user, settings }, ...options) {
  return [
    ["ssh", "-F", "/dev/null", "-p", String(port), "-i", settings.identityFile],
    ["-oIdentitiesOnly=yes", "-oBatchMode=yes", `-oUserKnownHostsFile=${settings.knownHostsFile}`],
    [...options, `${user}@127.0.0.1`],
  ].flat();
}

function settingsOf(sshd, dir) {
  const ssh = { ...sshd.settings, workspaceRoot: join(dir, "remote") };
  return { backend: "ssh", scope: "session", ssh };
}

export function commandRows(sshd, dir) {
  return withSandboxes(dir, settingsOf(sshd, dir), async (service) => {
    const sharing = ["-S", join(dir, "socket"), "-oControlMaster=auto", "-oControlPersist=60"];
    const against = (rounds, ssh) =>
      millisecondsEach(
        rounds,
        () => runInSandbox(service),
        () => runBare([...ssh, COMMAND]),
      );
    const plain = await against(31, bareSsh(sshd));
    const shared = await against(201, bareSsh(sshd, ...sharing));
    const row = { work: "A warm command over SSH", unit: "ms" };
    return [
      { ...row, peerName: "ssh host cmd", ...timesFaster(...plain, 3) },
      { ...row, peerName: "ssh on a shared connection", ...timesAsLong(...shared, 2.5) },
    ];
  });
}

/** Ours is a new session's first command, on a host that has only just started: login included. */
export async function seedingRow(sshd, dir) {
  const workspace = join(dir, "workspace");
  for (let outer = 0; outer < DIRECTORIES; outer++) {
    mkdirSync(join(workspace, `${outer}`), { recursive: true });
    for (let inner = 0; inner < FILES_EACH; inner++) {
      writeFileSync(join(workspace, `${outer}`, `${inner}.txt`), `${inner} `.repeat(500));
    }
  }
  const seed = (round) =>
    withSandboxes(dir, settingsOf(sshd, dir), (service) =>
      runInSandbox(service, { sessionKey: `agent:main:round-${round}` }),
    );
  const tarOverSsh = (round) => {
    const target = shellQuote(join(dir, `bare-${round}`));
    const extract = shellCommand([...bareSsh(sshd), `mkdir ${target} && tar -xf - -C ${target}`]);
    return runBare(["sh", "-c", `tar -cf - -C ${shellQuote(workspace)} . | ${extract}`], "");
  };

  const times = await millisecondsEach(7, seed, tarOverSsh);

  for (const root of readdirSync(join(dir, "remote"))) {
    const seeded = readdirSync(join(dir, "remote", root, "workspace"), { recursive: true });
    assert.equal(seeded.length, DIRECTORIES * (FILES_EACH + 1));
  }
  const work = "Seeding 10,000 files over SSH";
  return { work, unit: "ms", peerName: "tar piped to ssh tar", ...timesAsLong(...times, 1.5) };
}
