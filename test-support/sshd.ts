import { existsSync } from "node:fs";
import type { TestContext } from "vitest";
import { needProgram } from "./programs.js";
import { launchSshd } from "./sshd-server.mjs";

export interface SshdOptions {
  /** A shell script that runs in the place of each command, which is in `$SSH_ORIGINAL_COMMAND`. */
  forceCommand?: string;
  /** More lines for sshd_config. */
  config?: string[];
}

export type Sshd = Awaited<ReturnType<typeof launchSshd>>;

/** An OpenSSH server for one test, or for a file: `sshd ??= await startSshd(context)`. Stop it. */
export async function startSshd(context: Pick<TestContext, "skip">, options: SshdOptions = {}) {
  needProgram(context, "ssh", "openssh-client");
  // An ordinary user's PATH lacks /usr/sbin.
  const usual = "/usr/sbin/sshd";
  const program = existsSync(usual) ? usual : needProgram(context, "sshd", "openssh-server");
  return launchSshd(program, options);
}
