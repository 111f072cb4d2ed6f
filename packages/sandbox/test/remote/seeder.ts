// A process that seeds the scope over SSH, with no store to order it, and prints the workdir.
import { sshBackend } from "../../src/backends/ssh/index.js";

const params = JSON.parse(process.argv[2]);
const cleanups = [];
const backend = sshBackend({ env: process.env, onClose: (cleanup) => cleanups.push(cleanup) });
const runtimeId = backend.reserveRuntimeId(params);
const handle = await backend.factory({ ...params, runtimeId, assertRuntimeCurrent() {} });
await handle.runShellCommand({ script: "true" });
await Promise.all(cleanups.map((cleanup) => cleanup()));
process.stdout.write(handle.workdir);
