import { posix } from "node:path";
import { invalidRequest } from "../errors.js";
import type { SandboxBackendHandle } from "../types/backend.js";
import type { SandboxFsBridge } from "../types/bridge.js";
import type { SandboxExecRequest } from "../types/service.js";

const ENV_NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;

export function checkRequest(request: SandboxExecRequest): void {
  const { command, workdir = "", env = {}, timeoutMs = 1, terminal } = request;
  if (!isText(command) || command.trim() === "") {
    throw invalidRequest("command", "The command must be text that is not blank and has no NUL.");
  }
  if (!isText(workdir)) throw invalidRequest("workdir", "The workdir must be text without NUL.");
  for (const [name, value] of Object.entries(env)) {
    if (!ENV_NAME.test(name)) {
      const remedy = "Use letters, digits and underscores, and do not start with a digit.";
      throw invalidRequest("env", `${JSON.stringify(name)} cannot name a variable.`, remedy);
    }
    if (!isText(value)) {
      throw invalidRequest("env", `The value of ${name} must be text without NUL.`);
    }
  }
  if (!(timeoutMs > 0)) throw invalidRequest("timeoutMs", "timeoutMs must be more than 0.");
  if (terminal && ![terminal.cols, terminal.rows].every((it) => Number.isInteger(it) && it > 0)) {
    throw invalidRequest("terminal", "A terminal's cols and rows must be whole numbers over 0.");
  }
}

function isText(value: unknown): value is string {
  return typeof value === "string" && !value.includes("\0");
}

export async function allowedWorkdir(
  handle: SandboxBackendHandle,
  fs: SandboxFsBridge,
  asked: string,
): Promise<string> {
  const workdir = posix.resolve(handle.workdir, asked);
  const roots = handle.workdirRoots ?? [handle.workdir];
  if (handle.workdirValidation === "backend") {
    const real = await handle.validateWorkdir?.(workdir);
    if (real) return real;
  } else if (roots.some((root) => isInside(root, workdir))) {
    if ((await fs.stat({ filePath: workdir }))?.type === "directory") return workdir;
  }
  throw invalidRequest(
    "workdir",
    `${workdir} is not a directory of the sandbox's workspace.`,
    `Use one that exists under ${roots.join(" or ")}.`,
  );
}

function isInside(root: string, path: string): boolean {
  return posix.relative(root, path).split("/", 1)[0] !== "..";
}
