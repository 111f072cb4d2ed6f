// Runs before anything is installed, so it may import only Node's own modules.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./workspace.mjs";

/** Runs a command to its end, and exits with its status if it fails. */
export function run(command, args, cwd = root) {
  const PATH = [join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, TURBO_TELEMETRY_DISABLED: "1" };
  const { status, error } = spawnSync(command, args, { cwd, env, stdio: "inherit" });
  if (error) console.error(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Installs the lockfile of `dir`, unless that very lockfile is installed already. */
export function install(dir = root) {
  const stamp = join(dir, "node_modules", ".installed-lockfile");
  const lockfile = readFileSync(join(dir, "package-lock.json"));
  const digest = createHash("sha256").update(lockfile).digest("hex");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== digest) {
    console.log("Installing dependencies...");
    run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"], dir);
    writeFileSync(stamp, digest);
  }
  if (dir === root) buildNodePty();
}

/** Compiles the one dependency that has no prebuilt for Linux. Only terminals need it. */
export function buildNodePty(dir = root) {
  const attempt = (command, args) => spawnSync(command, args, { cwd: dir, encoding: "utf8" });
  const loads = () => attempt(process.execPath, ["-e", 'require("node-pty")']).status === 0;
  if (loads()) return;

  console.log("Compiling node-pty...");
  const { stderr } = attempt("npm", ["rebuild", "node-pty", "--ignore-scripts=false"]);
  if (loads()) return;

  const isRequired = process.env.CI === "true";
  if (isRequired && stderr) console.error(stderr);
  console.error(
    "node-pty did not compile, so `holdfast sandbox shell` will not work. Nothing else needs it.\n" +
      "Install a compiler (sudo apt-get install g++ make python3), then run: npm rebuild node-pty",
  );
  if (isRequired) process.exit(1);
}

export function build() {
  run("turbo", ["run", "build", "--output-logs=errors-only", "--no-update-notifier"]);
}
