import { once } from "node:events";
import { PassThrough } from "node:stream";

/** Starts a command that runs until `finish` is called. */
export async function startBlocked(opened, request) {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const result = opened.exec({ command: "echo $$; cat", stdin, stdout, ...request });
  const pid = Number((await once(stdout, "data"))[0]);
  const finish = () => {
    stdin.end();
    return result;
  };
  return { result, pid, finish };
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
