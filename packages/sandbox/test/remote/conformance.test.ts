import { openSqliteStore } from "@holdfast/store";
import { afterAll } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { startSshd } from "../../../../test-support/sshd.js";
import { describeSandboxBackend } from "../../src/conformance.js";

let sshd;
afterAll(() => sshd?.stop());

describeSandboxBackend("SB-39 ssh", async (context) => {
  sshd ??= await startSshd(context);
  return {
    id: "ssh",
    store: await openSqliteStore({ file: ":memory:" }),
    settings: { ssh: { ...sshd.settings, workspaceRoot: tempDir() } },
  };
});
