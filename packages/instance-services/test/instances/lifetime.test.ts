import { setImmediate as nextTurn } from "node:timers/promises";
import { deferred, definePlugin, HoldfastError } from "@holdfast/registry-core";
import { expect, it, vi } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { instanceServices, type InstanceServicesApi, retainStream } from "../../src/plugin.js";
import { failure, newHost, newStore, TOKEN } from "./support.js";

it("IS-52 starts an instance with the host and after a save, and a default on first use", async () => {
  const store = await newStore();
  await (await newHost({}, { store })).create("a", { label: "1" });
  const { instances, events, act } = await newHost({}, { store });
  instances.declareDefault("lazy", { type: "probe" });
  await instances.start();
  expect(events).toEqual(["create a:1"]);

  await Promise.all(["a", "a", "lazy", "lazy"].map((id) => act(id, () => nextTurn())));
  await instances.update({ id: "a", expectedVersion: 1, config: { label: "2" } });
  const created = events.filter((event) => event.startsWith("create"));
  expect(created).toEqual(["create a:1", "create lazy:", "create a:2"]);
});

it("IS-53 confines a failed start to its instance, and tries again later", async () => {
  const clock = manualClock();
  const dispose = vi.fn();
  let isDown = true;
  const createInstance = async ({ id }: { id: string }) => {
    if (id === "throws" && isDown) throw new Error("down");
    return id === "lacks" ? { dispose } : { act: () => id };
  };
  const { create, act } = await newHost({ createInstance }, { clock });
  for (const id of ["throws", "lacks", "fine"]) await create(id);
  isDown = false;
  expect((await failure(act("throws", () => 1))).code).toBe("INSTANCE_UNAVAILABLE");
  expect((await failure(act("lacks", () => 1))).message).toContain("without act()");
  expect(dispose).toHaveBeenCalledOnce();
  expect(await act("fine", () => 1)).toBe("fine");
  await clock.advance(10_000);
  expect(await act("throws", () => 1)).toBe("throws");
});

it("IS-53 starts an instance as soon as the store is back", async () => {
  const store = await newStore();
  const { instances, act } = await newHost({}, { store, clock: manualClock() });
  instances.declareDefault("lazy", { type: "probe" });
  await instances.get("lazy");
  const outage = new HoldfastError("STORE_UNAVAILABLE", "It is down.", { retryable: true });
  const reads = [vi.spyOn(store, "get"), vi.spyOn(store, "getMany")];
  for (const read of reads) read.mockRejectedValue(outage);
  const refusal = await failure(act("lazy", () => 1));
  expect(refusal).toMatchObject({ code: "INSTANCE_UNAVAILABLE", retryable: true });

  for (const read of reads) read.mockRestore();
  expect(await act("lazy", () => 1)).toBe(1);
});

it("IS-53 gives up on a start that hangs, and disposes what it makes too late", async () => {
  const clock = manualClock();
  const [entered, late] = [deferred(), deferred<object>()];
  const createInstance = () => (entered.resolve(), late.promise);
  const { create } = await newHost({ createInstance }, { clock });
  const creating = create("a");
  await entered.promise;
  await nextTurn();
  await clock.advance(30_000);
  expect(await creating).toMatchObject({ status: "unavailable", problem: { code: "TIMEOUT" } });
  const dispose = vi.fn();
  late.resolve({ act() {}, dispose });
  await vi.waitFor(() => expect(dispose).toHaveBeenCalledOnce());
});

it.each(["save", "delete", "reload", "unload", "close"])(
  "IS-54 disposes once, after the last call and stream, on %s",
  async (change) => {
    const { create, instances, registry, load, act, events } = await newHost();
    await create("a", { label: "1" }, TOKEN);
    const [entered, gate] = [deferred(), deferred()];
    const running = act("a", async ({ services }) => {
      entered.resolve();
      await gate.promise;
      await services.updateState({ n: 1 }, (await services.readState()).version);
      return (await services.readSecrets()).value.token;
    });
    const stream = await instances.run("a", { label: "read" }, (call) =>
      retainStream(new Blob(["bytes"]).stream(), call.retain("stream")),
    );
    await entered.promise;

    let ending: Promise<unknown> | undefined;
    if (change === "save") await instances.update({ id: "a", expectedVersion: 1, config: {} });
    if (change === "delete") await instances.delete({ id: "a" });
    if (change === "reload") await load({}, "2.0.0");
    if (change === "unload") ending = registry.unload("probe");
    if (change === "close") ending = registry.close();
    await nextTurn();
    gate.resolve();
    expect(await running).toBe(TOKEN);
    await nextTurn();
    expect(events).not.toContain("dispose a:1");

    expect(await new Response(stream).text()).toBe("bytes");
    await vi.waitFor(() => expect(events).toContain("dispose a:1"));
    await Promise.all([ending, registry.close()]);
    const order = events.filter((event) => ["dispose a:1", "unload 1.0.0"].includes(event));
    expect(order).toEqual(["dispose a:1", "unload 1.0.0"]);
  },
);

it("IS-54 drops no call and leaves no runtime over 40 saves and 40 reloads", async () => {
  const { create, instances, registry, load, events } = await newHost();
  await create("a", { label: "0" });
  await instances.start();
  let isChanging = true;
  let calls = 0;
  async function keepCalling(_: unknown, streamTurns: number) {
    while (isChanging) {
      const { self, release } = await instances.run("a", { label: "read" }, async (call) => ({
        self: (await call.invoke("act", (it: unknown) => nextTurn(it))) as { disposed: boolean },
        release: call.retain("stream"),
      }));
      for (let turn = 0; turn <= streamTurns; turn++) await nextTurn();
      expect(self.disposed).toBe(false);
      release();
      calls++;
    }
  }
  const callers = Promise.all(Array.from({ length: 8 }, keepCalling));
  for (let round = 1; round <= 40; round++) {
    const config = { label: String(round) };
    const saving = instances.update({ id: "a", expectedVersion: round, config });
    // Every other reload races with the save.
    if (round % 2 === 0) await saving;
    await Promise.all([saving, load()]);
    for (let turn = 0; turn < 10; turn++) await nextTurn();
  }
  isChanging = false;
  await callers;
  await registry.close();

  const named = (verb: string) =>
    events.filter((it) => it.startsWith(verb)).map((it) => it.slice(verb.length));
  expect(calls).toBeGreaterThan(100);
  expect(named("dispose").toSorted()).toEqual(named("create").toSorted());
});

it("IS-54 logs a failed dispose, which goes no further", async () => {
  const dispose = () => Promise.reject(new Error(TOKEN));
  const { create, registry, logs } = await newHost({
    createInstance: () => ({ act() {}, dispose }),
  });
  await create("a", {}, TOKEN);
  expect((await registry.close()).failures).toEqual([]);
  expect(logs).toEqual(['{"event":"plugin_dispose_failed","instanceId":"a","error":"[redacted]"}']);
});

it("changes the revision with the config and the code, and with nothing else", async () => {
  const store = await newStore();
  const { create, instances, load, servicesOf } = await newHost({}, { store });
  const revision = async (of = instances) => (await of.get("a"))?.revision;
  await create("a");
  const seen = [await revision()];
  for (const digest of [undefined, "one", "two"]) {
    await load({}, "1.0.0", digest);
    seen.push(await revision());
  }
  await instances.update({ id: "a", expectedVersion: 1, config: { label: "x" } });
  seen.push(await revision());
  expect(new Set(seen).size).toBe(5);

  await (await servicesOf("a")).updateState({ n: 1 }, 1);
  const restarted = await newHost({}, { store });
  await restarted.load({}, "1.0.0", "two");
  expect(await revision(restarted.instances)).toBe(seen.at(-1));
});

it("IS-1 gives a plugin its own state, secrets and instances, and nobody else's", async () => {
  const { registry, create, instances } = await newHost();
  await create("foreign");
  const apis: InstanceServicesApi[] = [];
  for (const id of ["one", "two"]) {
    const plugin = definePlugin({
      id,
      uses: [instanceServices],
      register(api) {
        apis.push(api);
        const createInstance = () => ({ greet: (name: string) => `Hi, ${name}`, dispose() {} });
        api.registerInstanceType({
          id,
          methods: ["greet"],
          configSchemaVersion: 1,
          createInstance,
        });
      },
    });
    await registry.load(plugin);
  }
  await instances.create({ id: "mine", type: "one" });
  const [one, two] = apis.map((api) => api.instances);

  expect(await one.list()).toEqual([{ id: "mine", name: "mine", type: "one" }]);
  expect(await one.call("mine", "greet", "Ada")).toBe("Hi, Ada");
  expect((await failure(one.call("mine", "dispose"))).code).toBe("INVALID_INPUT");
  expect((await failure(one.call("foreign", "act"))).code).toBe("INSTANCE_NOT_FOUND");
  await one.own.updateSecrets({ token: TOKEN }, 1);
  expect(await one.own.readSecrets()).toEqual({ value: { token: TOKEN }, version: 2 });
  expect(await two.own.readSecrets()).toEqual({ value: {}, version: 1 });
});
