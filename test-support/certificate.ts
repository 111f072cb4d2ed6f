import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { tempDir } from "./files.js";
import { needProgram } from "./programs.js";

/** The paths of a throwaway, self-signed certificate for 127.0.0.1, and of its key. */
export function makeCertificate(context: Pick<TestContext, "skip">) {
  const dir = tempDir();
  const [cert, key] = [join(dir, "cert.pem"), join(dir, "key.pem")];
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test".split(" ");
  const details = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert];
  execFileSync(needProgram(context, "openssl"), [...request, ...details], { stdio: "ignore" });
  return { cert, key };
}
