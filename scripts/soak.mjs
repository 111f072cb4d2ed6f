import { build, install, run } from "./setup.mjs";

install();
build();
run(process.execPath, ["soak/index.mjs", ...process.argv.slice(2)]);
