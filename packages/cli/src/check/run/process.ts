import { ChildProcess } from "node:child_process";
import { messageOf } from "@holdfast/registry-core";
import type { Findings } from "../findings.js";
import type { Message } from "../protocol.js";
import type { Observer } from "./observer.js";

type Send = (message: Message) => void;

/** Reports what the plugin does to the process that it runs in. */
export function watchProcess(observer: Observer, findings: Findings, send: Send): void {
  const uncaught = (kind: string, error: unknown): void => {
    const remedy = "Catch it where it can be handled.";
    const problem = { code: "UNCAUGHT", message: `${kind}: ${messageOf(error)}`, remedy };
    findings.addFailure(problem, observer.locate(error));
  };
  process.on("uncaughtException", (error) => uncaught("Uncaught exception", error));
  process.on("unhandledRejection", (reason) => uncaught("Unhandled rejection", reason));

  process.on("exit", function exiting(code) {
    const message = `It calls process.exit(${code}), which ends the host and every other plugin.`;
    const remedy = "Throw an error instead.";
    findings.add("error", { code: "PROCESS_EXIT", message, remedy }, observer.caller(exiting));
    send({ type: "end" });
  });
}

/** Such a child leaves this process's group, so the parent has to be told of it to end it. */
export function announceDetachedChildren(send: Send): void {
  const start = Reflect.get(ChildProcess.prototype, "spawn") as Function;
  function spawn(this: ChildProcess, options: { detached?: boolean }): unknown {
    const result: unknown = start.call(this, options);
    if (options.detached && this.pid) send({ type: "detached", pid: this.pid });
    return result;
  }
  Reflect.set(ChildProcess.prototype, "spawn", spawn);
}
