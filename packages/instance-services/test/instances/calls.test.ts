import { deferred } from "@holdfast/registry-core";
import sharp from "sharp";
import { describe, expect, it } from "vitest";
import { isPluginError, PluginError } from "../../src/plugin.js";
import { failure, newHost, TOKEN } from "./support.js";

describe("services and contexts", () => {
  it("IS-7 IS-8 gives exactly the services, with the host's own sharp", async () => {
    const { create, servicesOf } = await newHost();
    await create("a");
    const services = await servicesOf("a");
    const names = ["images", "log", "readSecrets", "readState", "updateSecrets", "updateState"];
    expect(Object.keys(services).toSorted()).toEqual(names);
    expect(services.images.sharp).toBe(sharp);
  });

  it("IS-2 IS-41 IS-58 gives each call a context, and holds on until a cancelled one settles", async () => {
    const { create, act, registry } = await newHost();
    await create("a");
    const other = await act("a", (_self, context) => context);
    const [entered, gate] = [deferred(), deferred()];
    const controller = new AbortController();
    const task = (_self: unknown, context: unknown) => (entered.resolve(context), gate.promise);
    const running = act("a", task, { signal: controller.signal });
    const context = await entered.promise;
    controller.abort();

    expect((await failure(running)).code).toBe("CANCELLED");
    expect(Object.keys(context)).toEqual(["signal", "requestId", "log"]);
    expect([context.signal.aborted, other.signal.aborted]).toEqual([true, false]);
    expect(context.requestId).not.toBe(other.requestId);
    expect(registry.openHolds()).toMatchObject([{ pluginId: "probe", label: "act" }]);
    gate.resolve();
  });

  it("IS-36 IS-37 IS-39 IS-40 logs one line of JSON, masked before it is cut", async () => {
    const { create, act, logs } = await newHost();
    await create("a", {}, TOKEN);
    const task = ({ services }, context) => {
      services.log("x".repeat(110) + TOKEN + "more");
      context.log(`a\nb https://ada:p@ss@example.com/?t=${encodeURIComponent(TOKEN)}`);
    };
    await act("a", task, { requestId: "r1" });
    expect(logs.map((line) => JSON.parse(line))).toEqual([
      { event: `${"x".repeat(110)}[redacted]`, instanceId: "a" },
      { event: "a\nb https://ada:[redacted]@example.com/?t=[redacted]", requestId: "r1" },
    ]);
  });

  it("IS-38 IS-40 masks details and errors, and refuses a locator with a secret", async () => {
    const { create, act, instances, servicesOf } = await newHost();
    await create("a", {}, TOKEN);
    await (await servicesOf("a")).updateSecrets({ fresh: ["refreshed-1"], short: "1234567" }, 1);
    await instances.run("a", { label: "write" }, (call) => {
      const masked = call.mask({ [TOKEN]: ["refreshed-1", "1234567"] });
      expect(masked).toEqual({ "[redacted]": ["[redacted]", "1234567"] });
      call.assertNoSecret({ url: "https://example.com:8080/a@b" }, "locator");
      for (const locator of [{ key: TOKEN }, "s3://key:pw@bucket"]) {
        expect(() => call.assertNoSecret(locator, "locator")).toThrow(/holds a credential/);
      }
    });
    const error = await failure(act("a", () => Promise.reject(new Error(`401 for ${TOKEN}`))));
    expect([error.message, error.cause]).toEqual(["401 for [redacted]", undefined]);
  });

  it("IS-40 still masks the latest secrets after a thousand refreshes", async () => {
    const { create, servicesOf, logs } = await newHost();
    await create("a");
    const services = await servicesOf("a");
    for (let round = 1; round <= 11; round++) {
      const tokens = Array.from({ length: 100 }, (_, index) => `token-${round}-${index}-end`);
      await services.updateSecrets({ tokens }, round);
    }
    services.log("token-10-0-end token-11-99-end");
    expect(JSON.parse(logs[0]).event).toBe("[redacted] [redacted]");
  });

  const foreign = { name: "PluginError", code: "ODD", message: "m", retryable: true };
  it.each([
    [new PluginError("NETWORK", "m"), "PLUGIN_NETWORK", false],
    [new PluginError("IO", "m", true, { old: 1 }), "PLUGIN_IO", true],
    [foreign, "PLUGIN_FAILED", true],
    [Object.assign(new Error("m"), { code: "IO", retryable: true }), "PLUGIN_FAILED", false],
  ])("IS-55 IS-56 IS-57 reports error %# as its code", async (thrown, code, retryable) => {
    const { create, act } = await newHost();
    await create("a");
    const error = await failure(act("a", () => Promise.reject(thrown)));
    expect(error).toMatchObject({ code, retryable, message: "m", pluginId: "probe" });
    expect(isPluginError({ ...foreign, retryable: undefined })).toBe(false);
  });
});

describe("parameters", () => {
  const properties = {
    width: { type: "integer", minimum: 1 },
    ratio: { type: "number" },
    flip: { type: "boolean" },
    fit: { type: "string", default: "cover" },
    off: { type: "integer" },
  } as const;

  async function reader() {
    const { create, instances } = await newHost({ paramsSchema: { type: "object", properties } });
    await create("a");
    const info = (await instances.get("a"))!;
    const enabled = ["width", "ratio", "flip", "fit", "undeclared"];
    return async (query) =>
      instances.params(
        info,
        typeof query === "string" ? instances.readQuery(query) : query,
        enabled,
      );
  }

  it("IS-5 IS-12 IS-16 gives only what is declared, enabled and supplied", async () => {
    const read = await reader();
    const query = "?width=10&ratio=-1.5&flip=false&off=x&off=y&undeclared=1&__proto__=1";
    expect(await read(query)).toEqual({ width: 10, ratio: -1.5, flip: false });
    expect(await read({ width: 10 })).toEqual({ width: 10 });
    expect(await read(`x=${"y".repeat(8190)}`)).toEqual({});
    expect(await read("x&".repeat(64))).toEqual({});
  });

  it("IS-17 refuses repeated and invalid values, and long queries", async () => {
    const read = await reader();
    const numbers = ["", "0x10", "1.5", "0", "%201", "9007199254740993"].map((it) => `width=${it}`);
    const others = ["width=1&width=1", "flip=TRUE", "flip=1", "ratio=1e999", { width: "1" }];
    for (const query of [...numbers, ...others, "x&".repeat(65), `x=${"y".repeat(8191)}`]) {
      await expect(read(query)).rejects.toMatchObject({ code: "INVALID_PARAMS" });
    }
  });
});

describe("data", () => {
  const failing = (code: string) => expect.objectContaining({ code });

  it("IS-44 IS-45 IS-46 IS-47 IS-50 shares copies within one run", async () => {
    const { instances } = await newHost();
    const { reader, writer } = instances.createData();
    expect(reader.get("n")).toBeUndefined();
    const value = { list: [1] };
    writer.set("n", { old: true });
    writer.set("n", value);
    value.list.push(2);
    (reader.get("n") as { list: number[] }).list.push(3);
    expect(reader.get("n")).toEqual({ list: [1] });
    expect(reader).not.toHaveProperty("set");
    expect(instances.createData().reader.get("n")).toBeUndefined();
  });

  it("IS-48 IS-49 holds exactly 262,144 bytes", async () => {
    const { writer } = (await newHost()).instances.createData();
    const fits = "x".repeat(262_144 - 6);
    writer.set("b", 1);
    writer.set("é", fits);
    writer.set("é", fits);
    expect(() => writer.set("b", 10)).toThrow(failing("PIPELINE_DATA_LIMIT"));
    expect(() => writer.set("b", fits + fits)).toThrow(failing("PIPELINE_DATA_LIMIT"));
    expect(writer.get("b")).toBe(1);
  });

  it("IS-50 refuses what is not JSON", async () => {
    const { writer } = (await newHost()).instances.createData();
    const cycle = { self: {} };
    cycle.self = cycle;
    for (const value of [undefined, NaN, 1n, () => 1, new Date(), { toJSON: () => 1 }, cycle]) {
      expect(() => writer.set("n", value)).toThrow(failing("PIPELINE_DATA_INVALID"));
    }
    expect(() => writer.set("", 1)).toThrow(failing("PIPELINE_DATA_INVALID"));
  });
});
