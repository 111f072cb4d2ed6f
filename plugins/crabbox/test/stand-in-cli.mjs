// Plays the `crabbox` command. It accepts only the documented arguments, keeps each lease's claim
// in a file, checks it at every launch, and runs commands for real. A directory is the machine.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";

const [root, ...argv] = process.argv.slice(2);
const read = (name) => JSON.parse(fs.readFileSync(join(root, name), "utf8"));
const write = (name, value) => fs.writeFileSync(join(root, name), JSON.stringify(value));
const faults = read("faults");
const leaseOf = (id) => (fs.existsSync(join(root, id)) ? read(id) : undefined);

function fail(message) {
  console.error(message);
  process.exit(2);
}

function owned(id) {
  const lease = leaseOf(id) ?? fail(`lease ${id} has no claim`);
  if (lease.owner !== process.cwd()) fail(`lease ${id} is claimed by another repository`);
  if (lease.state === "released") fail(`lease ${id} is released`);
  return lease;
}

const ID = "(cbx_[0-9a-f]{12})";
const DURATION = String.raw`\d+(?:ms|s|m|h)`;
const commands = {
  "exec --check(?: --provider (\\w+))?"(provider = "daytona") {
    if (faults.old) fail('unknown command "exec"');
    const able = provider === "daytona";
    const report = { provider, target: "linux", execution: able, currentRepoStop: able };
    console.log(JSON.stringify({ ...report, ...faults.check }));
  },
  [`warmup(?: --provider \\w+)?(?: --class \\w+)? --lease-id ${ID} --slug holdfast-sandbox --keep` +
  `(?: --ttl ${DURATION})?(?: --idle-timeout ${DURATION})?`](id) {
    if (faults.warmup === "before-claim") fail("the provider did not answer");
    if (leaseOf(id)) owned(id);
    write(id, { owner: process.cwd(), state: "started" });
    if (faults.warmup === "hang") {
      // A write fails once the caller has gone.
      setInterval(() => fs.writeSync(1, "waiting\n"), 50);
    }
  },
  [`inspect --id ${ID} --json`](id) {
    const { state } = leaseOf(id) ?? fail(`lease ${id} was not found`);
    console.log(JSON.stringify({ id, state, ready: false, ...faults.inspect }));
  },
  [`stop --current-repo --id ${ID}`](id) {
    if (faults.stop) fail("the provider did not answer");
    write(id, { ...owned(id), state: "released" });
    fs.rmSync(join(root, "machine"), { recursive: true, force: true });
  },
  [`exec --id ${ID}(?: --pty)? -- /bin/sh -c .*`](id) {
    if (isatty(0)) fail("exec does not take a terminal as its input");
    owned(id);
    const [program, ...args] = argv.slice(argv.indexOf("--") + 1);
    if (args.length !== 2) fail("expected /bin/sh -c and one command");
    const env = { PATH: "/usr/local/bin:/usr/bin:/bin" };
    const child = spawn(program, args, { env, cwd: "/", stdio: "inherit", detached: true });
    child.on("exit", (code) => process.exit(code ?? 255));
  },
};

fs.appendFileSync(join(root, "calls"), `${JSON.stringify({ argv, cwd: process.cwd() })}\n`);
const [match, run] =
  Object.entries(commands)
    .map(([usage, command]) => [new RegExp(`^${usage}$`, "s").exec(argv.join(" ")), command])
    .find(([found]) => found) ?? fail(`usage: crabbox ${argv.join(" ")}`);
run(match[1]);
