import { join } from "node:path";
import { controlUiDescriptorsContract } from "@holdfast/control-ui-descriptors";
import { gatewayContract } from "@holdfast/gateway";
import { provide, storePort } from "@holdfast/registry-core";
import { agentRunnerPort, sessionWorkflowContract } from "@holdfast/session-workflow";
import { openSqliteStore } from "@holdfast/store";
import { onTestFinished } from "vitest";
import { manualClock } from "../../../test-support/clock.js";
import { tempDir } from "../../../test-support/files.js";
import { testRegistry } from "../../../test-support/registry.js";
import { clientsOf, TOKEN } from "../../gateway/test/harness.js";
import { scriptedRunner } from "../../session-workflow/test/support.js";
import { boardWidgetsContract } from "../src/index.js";

export const MAIN = "agent:main:main";
export const READ = { scope: "operator.read" };
export const WRITE = { scope: "operator.write" };

export function kindOf({ resources = {}, ...fields } = {}) {
  return {
    kind: "note",
    label: "Note",
    validateSource() {},
    composeDocument: ({ source }) => source,
    ...fields,
    resources: { surface: "notes", paths: ["/notes/draw.js"], ...resources },
  };
}

/** Registers a kind, and the route that makes its surface. */
export function offerKind(api, fields = {}) {
  api.registerHttpRoute({
    path: `/${api.id}`,
    match: "prefix",
    auth: "gateway",
    nodeCapability: { surface: api.id },
    handler: (req, res) => res.end(`asked for ${req.url}`),
  });
  api.registerBoardWidgetContentKind(kindOf(fields));
}

/** A listening gateway with sessions on a real SQLite store, and one connected client. */
export async function testHost({
  dir = tempDir(),
  records = [],
  config = {},
  listen = {},
  allowedHosts = [],
} = {}) {
  const clock = manualClock();
  const store = await openSqliteStore({ file: join(dir, "store.db"), clock });
  onTestFinished(() => store.close());
  const writes = records.map((record) => ({ type: "put", ...record }));
  if (writes.length > 0) await store.commit([], writes);

  const runner = scriptedRunner();
  const gateway = gatewayContract({ auth: { token: TOKEN }, allowedHosts });
  const sessions = sessionWorkflowContract();
  const registry = testRegistry({
    contracts: [gateway, sessions, controlUiDescriptorsContract(), boardWidgetsContract()],
    ports: [provide(storePort, store), provide(agentRunnerPort, runner)],
    config: { board: { sandboxPort: 0 }, ...config },
    clock,
  });
  const { url, port } = await registry.get(gateway).listen({ port: 0, ...listen });
  await registry.get(sessions).start();

  async function connect(scopes = ["operator.admin"]) {
    const client = await clientsOf(url).connect({ scopes });
    return async (method, params = {}) => {
      const { ok, payload, error } = await client.request(method, params);
      if (ok) return payload;
      throw Object.assign(new Error(error.message), error);
    };
  }
  const call = await connect();
  const view = async (name = "w", sessionKey = "main") =>
    (await call("board.get", { sessionKey })).widgets.find((widget) => widget.name === name);
  const put = async ({ source = "hello", contentKind = "note", ...fields } = {}) => {
    const content = { kind: "registered", contentKind, source };
    const request = { sessionKey: "main", name: "w", content, ...fields };
    return (await call("board.widget.put", request)).widget;
  };
  const decide = ({ name, revision, instanceId }, decision = "granted") =>
    call("board.widget.grant", { sessionKey: "main", name, revision, instanceId, decision });

  return {
    registry,
    gateway: registry.get(gateway),
    store,
    clock,
    runner,
    dir,
    url,
    port,
    connect,
    call,
    view,
    put,
    decide,
    load: (id, register, options) => registry.load({ id, register }, options),
    frame: ({ frameUrl }, init) => fetch(url + frameUrl, init),
    /** Puts a widget that has been granted these, and gives its ticket. */
    async ticketFor(tools, name = "w") {
      await decide(await put({ name, declared: { tools } }));
      return (await view(name)).viewTicket;
    },
    stored: async () => (await store.list({ prefix: "boards/", limit: 1000 })).records,
  };
}
