// The part of `npm run compat` that runs plugins. It prints the table of docs/migrating.md.
import { readFileSync } from "node:fs";
import { CASES } from "./cases.mjs";
import { trialOf } from "./trial.mjs";

// Unlike os.networkInterfaces(), this also lists interfaces that have no address yet.
const interfaces = readFileSync("/proc/net/dev", "utf8").match(/^\s*[^\s:]+(?=:)/gm) ?? [];
if (interfaces.map((name) => name.trim()).join() !== "lo") {
  console.error('This process can reach more than loopback. Use "npm run compat".');
  process.exit(1);
}

const dirs = JSON.parse(process.argv[2]);
console.log("| Package | Must | Result | Warnings at load |\n|---|---|---|---|");

for (const plugin of CASES.filter(({ name }) => name in dirs)) {
  const trial = await trialOf(plugin, dirs[plugin.name]);
  let result = "yes";
  let warnings = "";
  try {
    warnings = summaryOf(await trial.diagnostics());
    await plugin.check(trial);
  } catch (error) {
    console.error(`${plugin.name}: ${error.stack}\n${trial.log()}`);
    result = "**no**";
    process.exitCode = 1;
  } finally {
    await trial.close();
  }
  console.log(
    `| \`${plugin.name}@${plugin.version}\` | ${plugin.must} | ${result} | ${warnings} |`,
  );
}

/** Each code once, with the hooks that will never run. */
function summaryOf(diagnostics) {
  const names = diagnostics.map(({ code, message }) =>
    code === "UNKNOWN_HOOK" ? `no \`${/"(.*?)"/.exec(message)[1]}\`` : `\`${code}\``,
  );
  return [...new Set(names)].sort((a, b) => (a < b ? -1 : 1)).join(", ") || "none";
}
