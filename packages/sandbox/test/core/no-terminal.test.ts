import { expect, test, vi } from "vitest";
import { run, sandboxHost, shellBackend } from "./support.js";

vi.mock("node-pty", () => Promise.reject(new Error("not installed")));

test("without node-pty, a terminal's error names the package and other commands run", async () => {
  const { service, register } = await sandboxHost();
  await register(shellBackend());
  await using box = await service.open();
  const terminal = { cols: 80, rows: 24 };
  await expect(run(box, "true", { terminal })).rejects.toThrow("npm install node-pty");
  expect(await run(box, "true")).toMatchObject({ exitCode: 0 });
});
