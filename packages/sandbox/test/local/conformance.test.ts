import { openSqliteStore } from "@holdfast/store";
import { needProgram } from "../../../../test-support/programs.js";
import { describeSandboxBackend } from "../../src/conformance.js";

describeSandboxBackend("local", async (context) => {
  needProgram(context, "bwrap", "bubblewrap");
  return { id: "local", store: await openSqliteStore({ file: ":memory:" }) };
});
