import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const BIN = fileURLToPath(new URL("../../packages/cli/bin/holdfast.js", import.meta.url));
const REPORT_PEAK = new URL("../files/report-peak.mjs", import.meta.url).href;

/** Runs a shell script, which finds `args` as `$1`, `$2` and so on. */
export async function shell(script, args, { input, cwd } = {}) {
  const start = performance.now();
  const bashArgs = ["-o", "pipefail", "-c", script, "bash", ...args];
  const running = promisify(execFile)("bash", bashArgs, { cwd });
  running.child.stdin.end(input);
  const { stdout } = await running;
  return { stdout, seconds: (performance.now() - start) / 1000 };
}

/** Times the whole `holdfast previews open` command, start-up included, and closes the preview. */
export async function timeFork(source, sourceRows, dir) {
  const holdfast = (...args) => {
    const command = [BIN, "previews", ...args, "--repo", "acme/shop", "--number", "1", "--json"];
    // The shell stays between us: a direct child would inherit this process's peak memory.
    const node = [process.execPath, "--import", REPORT_PEAK];
    return shell('"$@"; exit $?', [...node, ...command, "--data", "data"], { cwd: dir });
  };
  const { stdout, seconds } = await holdfast("open", "--source", source, "--redact", "email,phone");
  await holdfast("close");

  const peakLine = stdout.indexOf('{"peakBytes"');
  const { tables } = JSON.parse(stdout.slice(0, peakLine));
  const total = (field) => tables.reduce((sum, table) => sum + table[field], 0);
  assert.equal(total("source"), sourceRows);
  assert.ok(total("kept") > 0.24 * sourceRows, "The fork has less than its share of the rows.");
  const { peakBytes } = JSON.parse(stdout.trimEnd().split("\n").at(-1));
  return { seconds, megabytes: peakBytes / 1e6 };
}
