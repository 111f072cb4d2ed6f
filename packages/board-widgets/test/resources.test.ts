import { once } from "node:events";
import { connect, createServer } from "node:net";
import { deferred } from "@holdfast/registry-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { clientsOf } from "../../gateway/test/harness.js";
import { kindOf, offerKind, testHost } from "./support.js";

const FILE = { body: Buffer.from("draw()"), contentType: "text/javascript" };

function publicKind(readPublicResource = async () => FILE) {
  const resources = { paths: ["/draw.js", "/absent.js", "/broken.js"], readPublicResource };
  const composeDocument = ({ resourceUrls }) => `[[${resourceUrls["/draw.js"]}]]`;
  const kind = kindOf({
    kind: "open",
    resources: { ...resources, surface: "open" },
    composeDocument,
  });
  return (api) => api.registerBoardWidgetContentKind(kind);
}

async function publicOrigin(host) {
  await host.put({ contentKind: "open" });
  const page = await (await host.frame(await host.view())).text();
  return new URL(/\[\[(.*)\]\]/.exec(page)[1]).origin;
}

/** A server of ours on that port, or `undefined` if the port is taken. */
async function occupy(port) {
  const server = createServer();
  onTestFinished(() => void server.close());
  const listening = once(server.listen(port, "127.0.0.1"), "listening");
  return listening.then(() => server).catch(() => undefined);
}

async function isFree(port) {
  const server = await occupy(port);
  if (server) await once(server.close(), "close");
  return server !== undefined;
}

/** A host whose next port is held by a server of ours. */
async function hostBesideOurServer() {
  for (;;) {
    const host = await testHost({ config: { board: {} } });
    const neighbour = await occupy(host.port + 1);
    if (neighbour) return { host, neighbour };
  }
}

test("BW-7 BW-8 BW-14 the listener serves public paths to anyone, and nothing else", async () => {
  const host = await testHost();
  const read = vi.fn(async (path) => {
    if (path === "/broken.js") throw new Error("private detail");
    return path === "/absent.js" ? undefined : FILE;
  });
  await host.load("open", publicKind(read));
  await host.load("notes", offerKind);
  const origin = await publicOrigin(host);
  expect(origin).not.toBe(host.url);

  for (const [method, body] of [
    ["GET", "draw()"],
    ["HEAD", ""],
  ]) {
    const reply = await fetch(`${origin}/draw.js?v=1`, { method });
    expect([reply.status, await reply.text()]).toEqual([200, body]);
    expect(Object.fromEntries(reply.headers)).toMatchObject({
      "content-type": "text/javascript",
      "cache-control": "no-cache",
      "x-content-type-options": "nosniff",
      "cross-origin-resource-policy": "cross-origin",
    });
  }
  read.mockClear();
  expect((await fetch(`${origin}/draw.js`, { method: "POST" })).status).toBe(404);
  for (const path of ["/notes/draw.js", "/other.js", "/draw.js/", "/%64raw.js", "/healthz"]) {
    expect([path, (await fetch(origin + path)).status]).toEqual([path, 404]);
  }
  expect(read).not.toHaveBeenCalled();
  expect((await fetch(`${origin}/absent.js`)).status).toBe(404);
  const broken = await fetch(`${origin}/broken.js`);
  expect([broken.status, await broken.text()]).toEqual([503, ""]);
});

test("BW-14 the port after the gateway's is open only while some kind is public", async () => {
  const { host, neighbour } = await hostBesideOurServer();
  const port = host.port + 1;
  await once(neighbour.close(), "close");
  await host.load("notes", offerKind);
  await host.put();
  await host.frame(await host.view());
  expect(await isFree(port)).toBe(true);

  const gate = deferred();
  const read = vi.fn(() => gate.promise);
  await host.load("open", publicKind(read));
  expect(await publicOrigin(host)).toBe(`http://127.0.0.1:${port}`);
  const unused = connect(port, "127.0.0.1").resume();
  const dropped = once(unused, "close");
  const running = fetch(`http://127.0.0.1:${port}/draw.js`);
  await vi.waitFor(() => expect(read).toHaveBeenCalled());

  const unloaded = host.registry.unload("open");
  await expect.poll(() => isFree(port)).toBe(true);
  expect(host.registry.openHolds()).toMatchObject([{ pluginId: "open" }]);
  gate.resolve(FILE);
  expect(await (await running).text()).toBe("draw()");
  await Promise.all([unloaded, dropped]);

  await host.load("open", publicKind());
  await publicOrigin(host);
  expect(await isFree(port)).toBe(false);
  await host.registry.close();
  expect(await isFree(port)).toBe(true);
});

test("BW-14 a taken port is reported, and tried again for the next frame", async () => {
  const { host, neighbour } = await hostBesideOurServer();
  await host.load("open", publicKind());
  await host.put({ contentKind: "open" });
  const refusal = await host.frame(await host.view());
  expect(refusal.status).toBe(500);
  expect(await refusal.text()).toContain(`port ${host.port + 1} on 127.0.0.1 is already in use`);
  expect(host.registry.status("open")).toMatchObject({
    status: "degraded",
    diagnostics: [{ code: "PORT_IN_USE", field: "board.sandboxPort" }],
  });

  await once(neighbour.close(), "close");
  expect((await fetch(`${await publicOrigin(host)}/draw.js`)).status).toBe(200);
});

test("BW-14 frames are given the configured origin", async () => {
  const board = { sandboxPort: 0, sandboxOrigin: "https://Widgets.example/" };
  const host = await testHost({ config: { board } });
  await host.load("open", publicKind());
  expect(await publicOrigin(host)).toBe("https://widgets.example");
});

test("behind an HTTPS proxy, a public kind without sandboxOrigin names that setting", async () => {
  const host = await testHost({ allowedHosts: ["app.example"] });
  await host.load("open", publicKind());
  await host.put({ contentKind: "open" });
  const { frameUrl } = await host.view();
  const askAs = (name) =>
    clientsOf(host.url).http(frameUrl, { headers: { host: name, "x-forwarded-proto": "https" } });
  expect(await askAs("app.example")).toMatchObject({
    status: 500,
    body: expect.stringContaining("board.sandboxOrigin"),
  });
  expect(await askAs("localhost")).toMatchObject({ status: 200 });
});
