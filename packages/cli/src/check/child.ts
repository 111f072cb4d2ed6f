// The process in which a plugin is checked. Its parent ends it, and whatever it has started.
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { problemOf } from "@holdfast/registry-core";
import { examine } from "./examine.js";
import { type Job, type Message, MESSAGES_FD } from "./protocol.js";

/** Synchronous, so that what was found survives a crash or an endless loop. */
function send(message: Message): void {
  try {
    writeFileSync(MESSAGES_FD, `${JSON.stringify(message)}\n`);
  } catch {
    // The parent has been killed, so nobody else will end this group.
    process.kill(-process.pid, "SIGKILL");
  }
}

// Also makes a wait that nothing can end a hang, as it is in a host, and not a quiet exit.
setInterval(() => send({ type: "alive" }), 1000);
try {
  await examine((await json(process.stdin)) as Job, send);
} catch (error) {
  send({ type: "failure", problem: problemOf(error, "FAILED") });
}
send({ type: "end" });
