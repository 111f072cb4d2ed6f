import { parseArgs } from "node:util";
import { Deployment } from "./deployment.mjs";
import { createReport } from "./report.mjs";
import { SETTLE_MS, soak } from "./soak.mjs";

const USAGE = `Usage: npm run soak -- [--seconds N] [--seed N]

Puts three replicas under load and faults for N seconds (600), and checks what is left.
Example: npm run soak -- --seconds 60 --seed 7`;
/** For the start, the first round of faults, the checks and the stop. */
const SPARE_MS = 300_000;

const { seconds, seed } = readOptions();
const report = createReport();
const deployment = new Deployment(report);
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
await deployment.stop({ keepFiles: !report.passed() });
// Loads that an error left running would go on.
process.exit(report.passed() ? 0 : 1);

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        seconds: { type: "string", default: "600" },
        seed: { type: "string", default: "1" },
        help: { type: "boolean" },
      },
    });
    if (values.help) {
      console.log(USAGE);
      process.exit(0);
    }
    if (!/^[1-9]\d{0,5}$/.test(values.seconds)) throw new Error("--seconds takes a whole number.");
    return { seconds: Number(values.seconds), seed: values.seed };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    return process.exit(2);
  }
}
