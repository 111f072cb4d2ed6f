import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Deployment } from "./deployment.mjs";
import { createReport } from "./report.mjs";
import { SETTLE_MS, soak } from "./soak.mjs";

const USAGE = `Usage: npm run soak -- [--seconds N] [--seed N] [--keep]

Puts three replicas under load and faults for N seconds (600), and checks what is left.
The logs are kept if it fails, or with --keep.
Example: npm run soak -- --seconds 60 --seed 7`;
/** For the start, the first round of faults, the checks and the stop. */
const SPARE_MS = 300_000;

const { seconds, seed, keep } = readOptions();
const dir = mkdtempSync(join(tmpdir(), "holdfast-soak-"));
const report = createReport(join(dir, "refusals.log"));
const deployment = new Deployment(dir, report);
const interrupted = new Promise((_resolve, reject) => {
  const fail = (reason) => () => reject(new Error(reason));
  setTimeout(fail("The soak hangs."), seconds * 1000 + SETTLE_MS + SPARE_MS);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, fail("Interrupted."));
});

report.say(`seed ${seed}, ${seconds} s`);
try {
  const running = deployment.start().then(() => soak({ deployment, report, seed, seconds }));
  await Promise.race([running, interrupted]);
} catch (error) {
  report.finding(error.stack);
}
report.print();
await deployment.stop();
if (report.passed() && !keep) rmSync(dir, { recursive: true, force: true });
else console.log(`The logs and the replicas' data are in ${dir}.`);
// Loads that an error left running would go on.
process.exit(report.passed() ? 0 : 1);

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        seconds: { type: "string", default: "600" },
        seed: { type: "string", default: "1" },
        keep: { type: "boolean" },
        help: { type: "boolean" },
      },
    });
    if (values.help) {
      console.log(USAGE);
      process.exit(0);
    }
    if (!/^[1-9]\d{0,5}$/.test(values.seconds)) throw new Error("--seconds takes a whole number.");
    return { seconds: Number(values.seconds), seed: values.seed, keep: values.keep };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    return process.exit(2);
  }
}
