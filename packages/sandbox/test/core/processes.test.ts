import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { sandboxHost, shellBackend } from "./support.js";

/** Another process, on the built package, that is in the middle of provisioning. */
async function provisioningChild(dir) {
  const script = fileURLToPath(new URL("children/provision.mjs", import.meta.url));
  const child = spawn(process.execPath, [script, dir], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "close");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  return { child, exited, nextLine, runtimeId: await nextLine() };
}

/** A host, and a wait for it to have found the runtime's lock taken several times. */
async function waitingHost() {
  let looks = 0;
  const wrapStore = (store) => ({
    ...store,
    get(key) {
      if (key.startsWith("sandbox/locks/")) looks++;
      return store.get(key);
    },
  });
  const host = await sandboxHost({ wrapStore });
  const backend = shellBackend();
  await host.register(backend);
  return { ...host, backend, isKeptWaiting: () => vi.waitUntil(() => looks >= 3, 30_000) };
}

test("SB-5 SB-15 a replay after kill -9 in provisioning provisions the same id", async () => {
  const { dir, touch, backend, rows, isKeptWaiting } = await waitingHost();
  const { child, runtimeId } = await provisioningChild(dir);
  const request = touch();
  await isKeptWaiting();
  expect(backend.created).toEqual([]);

  child.kill("SIGKILL");
  expect(await request).toBe(`box-of-${child.pid}`);
  expect(await rows()).toMatchObject([{ runtimeId, state: "ready" }]);
});

test("SB-14 SB-15 a removal waits for another process's provisioning, which then fails", async () => {
  const { dir, service, backend, rows, touch, isKeptWaiting } = await waitingHost();
  const { child, runtimeId, nextLine, exited } = await provisioningChild(dir);
  const removal = service.recreate({ all: true });
  await isKeptWaiting();
  expect(backend.removed).toEqual([]);
  expect(await rows()).toMatchObject([{ state: "removing-pending" }]);

  child.stdin.end("go\n");
  expect(await nextLine()).toBe("SANDBOX_RUNTIME_REMOVED");
  expect((await removal).removed).toMatchObject([{ runtimeId }]);
  expect(await exited).toEqual([0, null]);
  expect(await touch()).toBe("box-1");
});
