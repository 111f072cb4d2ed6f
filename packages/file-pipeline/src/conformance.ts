import { describe, test, type TestContext } from "vitest";
import { checks } from "./conformance/checks.js";
import { runCheck, type StorageSubject } from "./conformance/trial.js";

export type { StorageSubject };

// A check may move several megabytes over a slow link.
const TEST_TIMEOUT_MS = 120_000;

/**
 * Tests what the host relies on in a storage plugin. `open` runs inside each test, so it may use
 * `onTestFinished` and skip. Each test writes under a prefix of its own, and deletes what it wrote.
 */
export function describeStoragePlugin(
  name: string,
  open: (context: TestContext) => StorageSubject | Promise<StorageSubject>,
): void {
  describe(`${name} as a storage`, { timeout: TEST_TIMEOUT_MS }, () => {
    for (const [title, check] of Object.entries(checks)) {
      // oxlint-disable-next-line vitest/expect-expect -- Each check makes its own assertions.
      test(`it ${title}`, async (context) => {
        const skipped = await runCheck(check, await open(context));
        if (skipped) context.skip(skipped);
      });
    }
  });
}
