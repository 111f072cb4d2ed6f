import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { testHost } from "./test-host.js";

const MAILER = `
  const token = { type: "string", "x-sensitive": true };
  api.registerInstanceType({
    id: "mailer",
    methods: ["token"],
    configSchemaVersion: 1,
    configSchema: { type: "object", properties: { token } },
    createInstance: ({ services }) => ({
      token: async () => (await services.readSecrets()).value.token,
    }),
  });
  api.registerGatewayMethod("mailer.token", () => api.instances.call("office", "token"));
  api.registerGatewayMethod("mailer.sees", () => [api.config, api.runtime.config.current()]);`;

function declaring(token: string) {
  const instances = { office: { type: "mailer", config: { token } } };
  return { "config.json5": JSON.stringify({ instances }) };
}

async function started(files = {}) {
  const dir = tempDir({ ...pluginFiles("mailer", MAILER), ...declaring("first-secret"), ...files });
  const host = await testHost(dir, { configFile: join(dir, "config.json5") });
  await host.serve({ port: 0 });
  return { dir, call: (method: string, params = {}) => host.gateway.call(method, params) };
}

test("IS-1 a declared secret reaches its instance and no plugin's config, also after a reload", async () => {
  const { dir, call } = await started();
  expect(await call("mailer.token")).toBe("first-secret");
  expect(await call("mailer.sees")).toEqual([{}, {}]);
  expect(await call("config.reload")).toMatchObject({ changed: false });

  writeFiles(dir, declaring("second-secret"));
  expect(await call("config.reload")).toMatchObject({ changed: true });
  expect(await call("mailer.token")).toBe("second-secret");
  expect(await call("mailer.sees")).toEqual([{}, {}]);
});

test("a caller's mistake is an invalid request, with its exact code", async () => {
  const { call } = await started();
  for (const [method, params, code] of [
    ["get", { id: "none" }, "INSTANCE_NOT_FOUND"],
    ["delete", { id: "office" }, "INSTANCE_READ_ONLY"],
    ["create", { type: "none" }, "INSTANCE_TYPE_NOT_FOUND"],
    ["create", { type: "mailer", id: "office" }, "INSTANCE_EXISTS"],
    ["create", { type: "mailer", config: { extra: 1 } }, "CONFIG_INVALID"],
  ] as const) {
    const refusal = { code: "INVALID_REQUEST", details: { code } };
    await expect(call(`instances.${method}`, params)).rejects.toMatchObject(refusal);
  }
});

test("a plugin keeps a method that has the name of an instances operation", async () => {
  const body = `api.registerGatewayMethod("instances.list", () => "mine");`;
  const { call } = await started(pluginFiles("fleet", body));
  expect(await call("instances.list")).toBe("mine");
});
