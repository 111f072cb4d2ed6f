// One process on a shared directory: node worker.mjs DIR SOURCE race | "commit N" | PHASE.
import { once } from "node:events";
import { openHost } from "../host.mjs";

const [dir, source, job] = process.argv.slice(2);
const pull = { repo: "acme/payments", number: 482 };
const dieAt = (point) => point === job && process.kill(process.pid, "SIGKILL");
let commits = 0;

const { previews, close } = await openHost({
  dir,
  config: {},
  afterCommit: () => dieAt(`commit ${++commits}`),
});
const open = () => previews.open(pull, { source, onProgress: ({ phase }) => dieAt(phase) });

if (job === "race") {
  await previews.status();
  console.log("ready");
  await once(process.stdin, "data");
  console.log(JSON.stringify(await Promise.all(Array.from({ length: 5 }, open))));
} else {
  await open();
  await previews.close(pull);
}
await close();
