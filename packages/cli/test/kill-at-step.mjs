// Kills this process just before its Nth lasting change to a file or to the store.
import files from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { DatabaseSync } from "@photostructure/sqlite";

let stepsLeft = Number(process.env.KILL_AT_STEP);

function countCalls(owner, method, counts = () => true) {
  const original = owner[method];
  function value(...args) {
    if (counts(...args) && --stepsLeft === 0) process.kill(process.pid, "SIGKILL");
    return original.apply(this, args);
  }
  Object.defineProperty(owner, method, { value });
}

for (const method of ["writeFile", "link", "rename", "rm"]) countCalls(files, method);
syncBuiltinESMExports();
// The native methods are read-only.
DatabaseSync.prototype = Object.create(DatabaseSync.prototype);
countCalls(DatabaseSync.prototype, "exec", (sql) => /^(BEGIN IMMEDIATE|VACUUM)/.test(sql));
countCalls(DatabaseSync.prototype, "prepare", (sql) => sql.includes("wal_checkpoint"));
