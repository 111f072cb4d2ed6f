// Runs published OpenClaw plugins on the built `holdfast` command: npm run compat [-- NAME...]
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { ISOLATED } from "../bench/hosts/index.mjs";
import { installThirdParty } from "../scripts/third-party.mjs";
import { CASES } from "./cases.mjs";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

function refuse(why) {
  console.error(why);
  process.exit(1);
}

if (spawnSync("unshare", [...ISOLATED, "true"]).status !== 0) {
  refuse("Other people's plugins run only in a network namespace (Linux, with unshare and ip).");
}
if (!existsSync(pathOf("../packages/cli/dist"))) refuse('Run "npm run build" first.');

const wanted = process.argv.slice(2);
const chosen = CASES.filter(
  ({ name }) => wanted.length === 0 || wanted.some((part) => name.includes(part)),
);
if (chosen.length === 0) refuse(`Name one of ${CASES.map(({ name }) => name).join(", ")}.`);

const dirs = {};
for (const { name, version } of chosen) {
  console.error(`Installing ${name}@${version}, without its scripts`);
  dirs[name] = await installThirdParty(name, version);
}

const inside = [process.execPath, pathOf("inside.mjs"), JSON.stringify(dirs)];
const { status } = spawnSync("unshare", [...ISOLATED, ...inside], {
  stdio: "inherit",
  env: { PATH: process.env.PATH },
});
process.exitCode = status ?? 1;
