import { HoldfastError } from "@holdfast/registry-core";
import { TRANSPORT_EXIT_CODE } from "../../remote-shell/exec-script.js";
import type { SandboxBackendCommandResult } from "../../types/backend.js";

// The first that matches wins.
const FAILURES = [
  {
    sign: /REMOTE HOST IDENTIFICATION HAS CHANGED/,
    code: "SANDBOX_SSH_HOST_KEY_CHANGED",
    problem: "has a host key other than the known one",
    remedy: "Find out why. If the change is genuine, replace the key in the known hosts.",
  },
  {
    sign: /^Host key verification failed/m,
    code: "SANDBOX_SSH_HOST_KEY_UNKNOWN",
    problem: "has a host key that is not known",
    remedy: "Check its key, and add it to sandbox.ssh.knownHostsFile or knownHostsData.",
  },
  {
    sign: /: Permission denied \(|Too many authentication failures/,
    code: "SANDBOX_SSH_LOGIN_REFUSED",
    problem: "refused the login",
    remedy: "Check the user and the key. A key with a passphrase must be in an ssh-agent.",
  },
  {
    sign: /^(ssh: (connect to host|Could not resolve)|kex_exchange_id|Connection timed out)/m,
    code: "SANDBOX_SSH_UNREACHABLE",
    problem: "cannot be reached",
    remedy: "Check sandbox.ssh.target, and that the server is running.",
  },
];

/** Names a failure of the client itself. */
export function explainSshFailure(
  target: string,
  { code: exitCode, stderr }: Pick<SandboxBackendCommandResult, "code" | "stderr">,
): HoldfastError | undefined {
  const text = stderr.toString();
  const failure = exitCode === TRANSPORT_EXIT_CODE && FAILURES.find(({ sign }) => sign.test(text));
  if (!failure) return undefined;
  const { code, problem, remedy } = failure;
  const lines = text.split(/[\r\n]+/).filter((line) => line && !line.startsWith("@"));
  const said = lines.slice(-2).join(" ");
  return new HoldfastError(code, `The SSH host ${target} ${problem} (${said}).`, {
    remedy,
    retryable: code === "SANDBOX_SSH_UNREACHABLE",
  });
}
