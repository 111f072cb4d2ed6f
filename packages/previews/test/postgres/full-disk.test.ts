import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statfsSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createSource, driver, leftovers, prepare, query, server, useServer } from "./support.js";

const FREE_BYTES = 12 * 2 ** 20;

useServer();

test("a full disk is named, and teardown leaves no fork", async (context) => {
  const disk = mkdtempSync(join(tmpdir(), "holdfast-disk-"));
  onTestFinished(() => rmSync(disk, { recursive: true }));
  const mount = spawnSync("mount", ["-t", "tmpfs", "-o", "size=96m", "tmpfs", disk]);
  context.skip(mount.status !== 0, "A small disk cannot be mounted without root.");
  onTestFinished(() => void execFileSync("umount", ["--lazy", disk]));
  // Only the databases move: a server whose write-ahead log cannot grow stops altogether.
  await server.halt();
  execFileSync("mv", [join(server.dataDir, "base"), disk]);
  symlinkSync(join(disk, "base"), join(server.dataDir, "base"));
  await server.restart();
  const source = await createSource(
    "CREATE TABLE big AS SELECT n, repeat(md5(n::text), 30) FROM generate_series(1, 20000) n",
  );

  await query(server.url(), "CHECKPOINT");
  const ballast = join(disk, "ballast");
  const { bavail, bsize } = statfsSync(disk);
  writeFileSync(ballast, Buffer.alloc(bavail * bsize - FREE_BYTES));
  const { address, request, target } = prepare(source.url);

  await expect(driver.fork(address, request)).rejects.toMatchObject({
    code: "DISK_FULL",
    message: expect.stringContaining('load table "big"'),
  });
  await driver.teardown(target);
  expect(await leftovers()).toEqual([]);
});
