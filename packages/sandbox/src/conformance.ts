import { describe, test, type TestContext } from "vitest";
import { checks } from "./conformance/checks.js";
import { runCheck, type SandboxSubject } from "./conformance/trial.js";

export type { SandboxSubject };

// A check may lease a machine, or pull an image.
const TEST_TIMEOUT_MS = 900_000;

/**
 * Tests a backend through the real sandbox contract. `open` runs inside each test, so it may use
 * `onTestFinished` and skip. Each test makes its own runtime, and removes it.
 */
export function describeSandboxBackend(
  name: string,
  open: (context: TestContext) => SandboxSubject | Promise<SandboxSubject>,
): void {
  describe(`${name} as a sandbox backend`, { timeout: TEST_TIMEOUT_MS }, () => {
    for (const [title, check] of Object.entries(checks)) {
      // oxlint-disable-next-line vitest/expect-expect -- Each check makes its own assertions.
      test(`it ${title}`, async (context) => {
        await runCheck(check, await open(context));
      });
    }
  });
}
