import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { HoldfastError, type Problem } from "@holdfast/registry-core";
import { interruptSignal } from "../interrupt.js";
import { type Finding, type Job, type Message, MESSAGES_FD } from "./protocol.js";

/** An entry of its own, which the build puts beside every other part of the command. */
const CHILD = fileURLToPath(new URL("./check-child.js", import.meta.url));
const HARMLESS_VARIABLES = ["PATH", "PATHEXT", "SystemRoot", "LANG", "LC_ALL", "TZ"];
/** For the steps that run no plugin code, which `--timeout` is not meant to cut short. */
const OWN_STEP_SECONDS = 120;

export interface Run {
  /** Those that have begun. */
  readonly steps: readonly string[];
  /** Settles when the child process, and what it started, have been ended. */
  readonly findings: Promise<Finding[]>;
}

export function supervise(job: Job, home: string, stepSeconds: number): Run {
  const steps: string[] = [];
  return { steps, findings: runChild(job, home, stepSeconds, steps) };
}

async function runChild(
  job: Job,
  home: string,
  stepSeconds: number,
  steps: string[],
): Promise<Finding[]> {
  const interrupted = interruptSignal();
  const child = spawn(process.execPath, ["--expose-gc", CHILD], {
    cwd: home,
    env: environmentIn(home),
    stdio: ["pipe", "ignore", "ignore", "pipe"],
    detached: true,
  });
  const exited = once(child, "exit");
  child.stdin?.on("error", () => {}).end(JSON.stringify(job));
  const stop = (): void => void child.kill("SIGKILL");
  interrupted.addEventListener("abort", stop);

  const findings: Finding[] = [];
  const groups = [child.pid];
  let failure: Problem | undefined;
  let explained = false;
  let deadline = setTimeout(stop, OWN_STEP_SECONDS * 1000);

  function begin(step: string): void {
    const seconds = steps.length === 0 ? OWN_STEP_SECONDS : stepSeconds;
    steps.push(step);
    clearTimeout(deadline);
    deadline = setTimeout(() => {
      findings.push(hung(step, seconds));
      explained = true;
      stop();
    }, seconds * 1000);
  }

  try {
    for await (const line of createInterface(child.stdio[MESSAGES_FD] as Readable)) {
      const message = messageIn(line);
      if (message.type === "step") begin(message.step);
      else if (message.type === "finding") findings.push(message.finding);
      else if (message.type === "detached") groups.push(message.pid);
      else if (message.type === "failure") failure = message.problem;
      else if (message.type === "end") {
        explained = true;
        stop();
      }
    }
    const [code, signal] = (await exited) as [number | null, string | null];
    interrupted.throwIfAborted();
    if (failure) throw new HoldfastError(failure.code, failure.message, failure);
    if (!explained) findings.push(crashed(steps.at(-1) ?? "start", signal ?? `exit code ${code}`));
    return findings;
  } finally {
    clearTimeout(deadline);
    stop();
    for (const pid of groups) if (pid) endGroup(pid);
  }
}

/** A line is cut short if the child is killed while it writes. */
function messageIn(line: string): Message {
  try {
    return JSON.parse(line) as Message;
  } catch {
    return { type: "alive" };
  }
}

function environmentIn(home: string): NodeJS.ProcessEnv {
  const kept = HARMLESS_VARIABLES.map((name) => [name, process.env[name]] as const);
  const temp = join(home, "tmp");
  return { ...Object.fromEntries(kept), HOME: home, USERPROFILE: home, TMPDIR: temp, TEMP: temp };
}

function endGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // Every process of the group has ended already.
  }
}

function hung(step: string, seconds: number): Finding {
  return {
    level: "error",
    code: "HUNG",
    message: `The step "${step}" had not ended after ${seconds} s, so the check was stopped.`,
    remedy: "Look for an endless loop, or a wait that nothing ends. --timeout gives it longer.",
  };
}

function crashed(step: string, cause: string): Finding {
  return {
    level: "error",
    code: "CRASHED",
    message: `The process ended (${cause}) in the step "${step}", as the whole host would.`,
    remedy: "Look for a signal to its own process, a native crash or memory that runs out.",
  };
}
