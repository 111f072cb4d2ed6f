import { expect, test, vi } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { startBlocked } from "./commands.js";
import { sandboxHost, shellBackend } from "./support.js";

const MINUTE = 60_000;
const IDLE = { idleHours: 0.1, maxAgeDays: 0 };
const AGE = { idleHours: 0, maxAgeDays: 0.1 / 24 };

async function pruning(prune, backendOptions, hostOptions) {
  const clock = hostOptions?.clock ?? manualClock();
  const host = await sandboxHost({ clock, settings: { prune }, ...hostOptions });
  const backend = shellBackend(backendOptions);
  await host.register(backend);
  const removed = () => backend.removed.map(({ containerName }) => containerName);
  return { ...host, clock, removed };
}

test("SB-16 a request prunes idle runtimes, at most every five minutes", async () => {
  const { touch, clock, removed } = await pruning(IDLE);
  await touch({ agentId: "idle" });
  await clock.advance(5 * MINUTE);
  await touch();
  await clock.advance(4 * MINUTE);
  await touch();
  await clock.advance(MINUTE);
  expect(removed()).toEqual([]);
  await touch();
  await vi.waitFor(() => expect(removed()).toEqual(["box-1"]));
});

test("SB-16 a request for a runtime past its age gets a new one", async () => {
  const { touch, clock, removed } = await pruning(AGE);
  await touch();
  await clock.advance(4 * MINUTE);
  expect(await touch()).toBe("box-1");
  await clock.advance(3 * MINUTE);
  expect(await Promise.all([touch(), touch()])).toEqual(["box-2", "box-2"]);
  expect(removed()).toEqual(["box-1"]);
});

test("SB-16 a warm use counts as a use, and 0 turns a limit off", async () => {
  const { touch, clock, service, dir } = await pruning(IDLE);
  await touch();
  await clock.advance(4 * MINUTE);
  await touch();
  await clock.advance(4 * MINUTE);
  expect((await service.prune()).removed).toEqual([]);
  await clock.advance(3 * MINUTE);
  const off = await pruning({ idleHours: 0, maxAgeDays: 0 }, {}, { dir, clock });
  expect((await off.service.prune()).removed).toEqual([]);
  expect((await service.prune()).removed).toHaveLength(1);
});

test("SB-16 SB-14 a failure of a request's prune is only logged, and keeps the row", async () => {
  const onRemove = vi.fn().mockRejectedValueOnce(new Error("provider down"));
  const { touch, clock, logs, rows, service } = await pruning(IDLE, { onRemove });
  await touch({ agentId: "idle" });
  await clock.advance(7 * MINUTE);
  expect(await touch()).toBe("box-2");
  await vi.waitFor(() => expect(logs.join()).toContain("could not be pruned: provider down"));
  expect(await rows()).toMatchObject([{ state: "ready" }, { state: "removing" }]);
  expect((await service.prune()).removed).toMatchObject([{ runtimeId: "box-1" }]);
});

test("no host prunes a runtime under a running command", async () => {
  const user = await pruning(AGE);
  const other = await pruning(AGE, {}, { dir: user.dir, clock: user.clock });
  const box = await user.service.open();
  const command = await startBlocked(box);
  await user.clock.advance(7 * MINUTE);
  for (const { service } of [user, other]) {
    expect(await service.prune()).toEqual({ removed: [], failed: [] });
  }
  await command.finish();
  await box.close();
  expect((await other.service.prune()).removed).toHaveLength(1);
});

test("a request that comes between a prune's look and its commit keeps its runtime", async () => {
  const user = await pruning(AGE);
  await user.touch();
  await user.clock.advance(5 * MINUTE);
  // Its next sweep is now five minutes off.
  await user.touch({ agentId: "other" });
  await user.clock.advance(2 * MINUTE);

  let box;
  const wrapStore = (store) => ({
    ...store,
    async list(request) {
      const page = await store.list(request);
      if (request.prefix.startsWith("sandbox/uses/")) box ??= await user.service.open();
      return page;
    },
  });
  const other = await pruning(AGE, {}, { dir: user.dir, clock: user.clock, wrapStore });
  expect((await other.service.prune()).removed).toEqual([]);
  expect(await box.exec({ command: "true" })).toMatchObject({ exitCode: 0 });
  await box.close();
});
