import { HoldfastError } from "@holdfast/registry-core";
import type { SandboxBackendCommandResult } from "../types/backend.js";

/** A non-zero exit. `code` is the exit code. */
export type CommandFailure = Error & SandboxBackendCommandResult;

export function isCommandFailure(error: unknown): error is CommandFailure {
  const { code, stderr } = (error ?? {}) as Partial<CommandFailure>;
  return typeof code === "number" && Buffer.isBuffer(stderr);
}

const REFUSALS = {
  "program is missing": {
    code: "SANDBOX_REMOTE_PROGRAM_MISSING",
    problem: (program: string) => `The sandbox's machine has no "${program}" on its PATH.`,
    remedy: "Install it there.",
  },
  "not owned": {
    code: "SANDBOX_REMOTE_ROOT_UNTRUSTED",
    problem: (path: string) =>
      `${path} on the sandbox's machine is not a directory of the user who logs in.`,
    remedy: "Set sandbox.ssh.workspaceRoot to a directory that this user owns.",
  },
  "leaves its root": {
    code: "SANDBOX_UPLOAD_REFUSED",
    problem: (path: string) => `The remote directory ${path} leads through a symlink.`,
    remedy: "Remove the symlink in the sandbox.",
  },
};

/** Shell that ends a script of ours for a reason that `nameRemoteFailure` knows. */
export function refuse(reason: keyof typeof REFUSALS, subjectWord: string): string {
  return `{ printf 'holdfast: ${reason}: %s\\n' ${subjectWord} >&2; exit 1; }`;
}

/** Names the failure of one of our own remote steps, such as "Seeding the workspace". */
export function nameRemoteFailure(step: string, cause: CommandFailure): HoldfastError {
  const stderr = cause.stderr.toString();
  for (const [reason, { code, problem, remedy }] of Object.entries(REFUSALS)) {
    const subject = new RegExp(`^holdfast: ${reason}: (.*)$`, "m").exec(stderr)?.[1];
    if (subject) return new HoldfastError(code, problem(subject), { remedy, cause });
  }
  if (/No space left on device|quota exceeded/i.test(stderr)) {
    const problem = `${step} failed: the disk of the sandbox's machine is full.`;
    const remedy = "Free some space there, and try again.";
    return new HoldfastError("SANDBOX_REMOTE_DISK_FULL", problem, { remedy, cause });
  }
  const problem = `${step} failed: ${cause.message.slice(0, 2000)}`;
  return new HoldfastError("SANDBOX_REMOTE_FAILED", problem, { cause });
}
