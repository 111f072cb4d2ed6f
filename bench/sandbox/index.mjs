import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchSshd } from "../../test-support/sshd-server.mjs";
import { localRow } from "./local.mjs";
import { commandRows, seedingRow } from "./ssh.mjs";

export async function sandboxRows() {
  const dir = mkdtempSync(join(tmpdir(), "holdfast-bench-"));
  const sshd = await launchSshd("/usr/sbin/sshd");
  try {
    return [
      ...(await commandRows(sshd, join(dir, "commands"))),
      await localRow(join(dir, "local")),
      await seedingRow(sshd, join(dir, "seeding")),
    ];
  } finally {
    await sshd.stop();
    rmSync(dir, { recursive: true, force: true });
  }
}
