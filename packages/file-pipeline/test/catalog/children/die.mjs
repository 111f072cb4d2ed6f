// Uploads and then deletes one file, and is killed at the point named: a hook, or "commit N".
import { openHost } from "../host.mjs";

const [dir, point, name] = process.argv.slice(2);
const die = () => process.kill(process.pid, "SIGKILL");
let commits = 0;
let counting = false;

const wrapStore = (store) => ({
  ...store,
  async commit(checks, writes) {
    const result = await store.commit(checks, writes);
    if (counting && result.ok && point === `commit ${++commits}`) die();
    return result;
  },
});

const host = await openHost({
  dir,
  wrapStore,
  on: { [point]: die },
  upload: ["step"],
  postSave: ["first", "second"],
});
host.files.start();
counting = true;
const [earlier] = (await host.files.list("ada")).files;
const file = earlier ?? (await host.upload(name, "the whole file"));
while ((await host.store.count({ prefix: "jobs/" })) > 0) await new Promise(setImmediate);
if (point === "delete") await host.files.delete("ada", file.id);
else await host.registry.close();
