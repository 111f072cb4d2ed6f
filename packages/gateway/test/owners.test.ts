import { gatewayPort, HoldfastError } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { createHost, READ, startHost, TOKEN } from "./harness.js";

const scopes = ["operator.read"];
const whoami = {
  name: "whoami",
  description: "",
  ...READ,
  params: {},
  handler: (_, { ownerId }) => ({ ownerId }),
};

async function withTokens(tokens: object[], token = TOKEN) {
  const host = await startHost({ auth: { token, tokens }, operations: [whoami] });
  const ownerOf = async (sent: string) => (await host.rpc("whoami", {}, sent)).body.payload.ownerId;
  return { ...host, ownerOf, port: host.registry.port(gatewayPort) };
}

test("GW-17 a token maps to its owner on every transport, and one without has an owner of its own", async () => {
  const tokens = [
    { token: "laptop", scopes, owner: " Ada " },
    { token: "first", scopes },
    { token: "second", scopes },
  ];
  const { ownerOf, connect, gateway } = await withTokens(tokens);
  const owners = await Promise.all([TOKEN, "laptop", "first", "second"].map(ownerOf));
  expect(owners.slice(0, 2)).toEqual(["main", "ada"]);
  expect(new Set(owners).size).toBe(4);
  const client = await connect({ auth: { token: "laptop" }, scopes });
  expect((await client.request("whoami")).payload).toEqual({ ownerId: "ada" });

  const inProcess = [{}, { scopes }, { scopes, ownerId: "ada" }];
  const answers = await Promise.all(inProcess.map((it) => gateway.call("whoami", {}, it)));
  expect(answers).toEqual([{ ownerId: "main" }, {}, { ownerId: "ada" }]);

  const edited = await withTokens([tokens[2], { token: "new", scopes, owner: owners[2] }], "other");
  const after = await Promise.all(["other", "second", "new"].map(edited.ownerOf));
  expect(after).toEqual(["main", owners[3], owners[2]]);
});

test("GW-17 an owner's name that is blank or has other characters is refused by field", () => {
  for (const owner of [" ", "a/b", "~guest", "a".repeat(65)]) {
    const auth = { tokens: [{ token: "t", scopes, owner }] };
    expect(() => createHost({ auth })).toThrow("auth.tokens.0.owner");
  }
});

test("GW-17 an open route can ask who sent a token, and a wrong one is refused", async () => {
  const { port, http } = await withTokens([{ token: "laptop", scopes, owner: "ada" }]);
  port.serve({ path: "/closed", ...READ, handler: (_, res, { ownerId }) => res.end(ownerId) });
  port.serve({
    path: "/open",
    handler: (req, res) =>
      res.end(req.headers.authorization ? port.authorize(req).ownerId : "guest"),
  });
  expect((await http("/closed", { token: "laptop" })).body).toBe("ada");
  expect((await http("/open", { token: "laptop" })).body).toBe("ada");
  expect((await http("/open")).body).toBe("guest");
  expect((await http("/open", { token: "wrong" })).status).toBe(401);
});

test("GW-18 a route or operation that yields is a plugin's while it is loaded; a route may set its own limit", async () => {
  const operations = [{ ...whoami, yieldsToPlugins: true }];
  const { registry, load, http, rpc } = await startHost({ operations, limits: { maxPayload: 10 } });
  const port = registry.port(gatewayPort);
  const handler = (_, res) => res.end("host");
  port.serve({ path: "/a", yieldsToPlugins: true, maxBodyBytes: 20, handler });
  const post = async (size: number) =>
    (await http("/a", { method: "POST", body: "x".repeat(size) })).status;
  expect([await post(20), await post(21)]).toEqual([200, 413]);

  await load("p", (api) => {
    api.registerGatewayMethod("whoami", () => "plugin");
    api.registerHttpRoute({ path: "/a", auth: "plugin", handler: (_, res) => res.end("plugin") });
  });
  const answers = async () => [(await http("/a")).body, (await rpc("whoami", {})).body.payload];
  expect(await answers()).toEqual(["plugin", "plugin"]);
  expect((await http("/a/below")).body).toBe("host");
  expect(port.methods().map(({ pluginId }) => pluginId)).toEqual(["p"]);
  await registry.unload("p");
  expect(await answers()).toEqual(["host", { ownerId: "main" }]);
});

test("an operation's callerMistakes are invalid requests, unless they are retryable", async () => {
  function handler({ code, retryable }) {
    throw new HoldfastError(code, "No.", { retryable, field: "id" });
  }
  const operation = { ...whoami, params: { type: "object" }, callerMistakes: ["TAKEN"], handler };
  const { rpc } = await startHost({ operations: [operation] });
  expect(await rpc("whoami", { code: "TAKEN" })).toMatchObject({
    status: 400,
    body: { error: { code: "INVALID_REQUEST", details: { code: "TAKEN", field: "id" } } },
  });
  expect((await rpc("whoami", { code: "TAKEN", retryable: true })).status).toBe(503);
  expect((await rpc("whoami", { code: "BROKEN" })).status).toBe(500);
});
