import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { makeExampleShop } from "./example-shop.mjs";
import { build, install } from "./setup.mjs";
import { root } from "./workspace.mjs";

const banner = `
Open that link for the dashboard. Or try these in another terminal, from this folder:

  npx holdfast plugins list
  npx holdfast call tools.invoke '{"name":"note_add","args":{"text":"buy milk"}}'
  npx holdfast call tools.invoke '{"name":"note_add","args":{"text":"password: hunter2"}}'
  npx holdfast explain
  npx holdfast call inbox.list
  npx holdfast generate image "hills at dawn"
  npx holdfast files upload docs/dashboard.png
  npx holdfast previews open --source examples/shop/shop.sqlite --repo acme/shop --number 1
  npx holdfast call chat.send '{"sessionKey":"main","message":"/setup","idempotencyKey":"run-1"}'
  npx holdfast call agent.wait '{"runId":"run-1"}'

Then edit a file under examples/plugins: it is replaced while the host serves. Ctrl+C stops.
`;

// npm passes a signal to its shell, and some shells end without passing it on.
const parent = process.ppid;
const orphanCheck = setInterval(() => {
  if (process.ppid === parent) return;
  clearInterval(orphanCheck);
  process.kill(process.pid, "SIGTERM");
}, 500).unref();

install();
build();
makeExampleShop();

const { main } = await import(pathToFileURL(join(root, "packages/cli/dist/main.js")).href);
const config = join(root, "examples", "holdfast.config.json5");
const defaults = [
  "--watch",
  "--sign-in-link",
  "--config",
  config,
  "--data",
  join(root, ".holdfast"),
];
await main(["serve", ...defaults, ...process.argv.slice(2)], { banner });
