import { readFileSync } from "node:fs";
import { HoldfastError } from "@holdfast/registry-core";
import { expect, test, vi } from "vitest";
import { kindOf, MAIN, offerKind, testHost } from "./support.js";

const INVALID = { code: "INVALID_REQUEST" };

async function withNotes(options) {
  const host = await testHost(options);
  await host.load("notes", offerKind);
  return host;
}

test("BW-4 BW-5 a widget outlives its kind, with no frame until that plugin is back", async () => {
  const host = await withNotes();
  const widget = await host.put();
  await host.registry.unload("notes");

  expect((await host.call("board.catalog")).kinds).toEqual([]);
  expect(await host.view()).toEqual({ ...widget, unavailable: "kind" });
  await expect(host.put({ name: "new" })).rejects.toMatchObject(INVALID);

  await host.load("other", (api) => offerKind(api, { resources: { surface: "other" } }));
  expect(await host.view()).toEqual({ ...widget, unavailable: "kind" });
  await host.registry.unload("other");

  await host.load("notes", offerKind);
  expect(await (await host.frame(await host.view())).text()).toContain("hello");
});

test("BW-6 a source is checked before it is stored, and composed for every view", async () => {
  const host = await testHost();
  const inputs = [];
  const heldIn = [];
  const noteHolds = () => heldIn.push(host.registry.openHolds().map(({ pluginId }) => pluginId));
  await host.load("notes", (api) =>
    offerKind(api, {
      validateSource(source) {
        noteHolds();
        if (source === "bad") throw new Error("line 1 is bad");
      },
      composeDocument(input) {
        noteHolds();
        return `view ${inputs.push(input)}`;
      },
    }),
  );
  const message = expect.stringContaining("line 1 is bad");
  await expect(host.put({ source: "bad" })).rejects.toMatchObject({ ...INVALID, message });
  expect(await host.stored()).toEqual([]);
  expect((await host.call("sessions.list")).sessions).toEqual([]);

  await host.put({ source: " a\r\n\0" });
  expect(await (await host.frame(await host.view())).text()).toContain("view 1");
  await host.decide(await host.put({ title: "Mine", declared: { tools: ["prompt"] } }));
  expect(await (await host.frame(await host.view())).text()).toContain("view 2");
  expect(await (await host.frame(await host.view())).text()).toContain("view 3");
  expect(inputs.slice(0, 2)).toMatchObject([
    { source: " a\r\n\0", title: "w", promptGranted: false },
    { source: "hello", title: "Mine", promptGranted: true },
  ]);
  expect(heldIn.filter((holders) => holders.includes("notes"))).toHaveLength(6);
});

test("BW-15 resource URLs carry the connection's surface, and without one there is no frame", async () => {
  const host = await testHost();
  const composeDocument = ({ resourceUrls }) => `[[${resourceUrls["/notes/draw.js"]}]]`;
  await host.load("notes", (api) => offerKind(api, { composeDocument }));
  const widget = await host.put();

  const { pluginSurfaceUrls } = await host.call("plugins.uiDescriptors");
  const [, url] = /\[\[(.*)\]\]/.exec(await (await host.frame(await host.view())).text());
  expect(url).toBe(`${pluginSurfaceUrls.notes}/notes/draw.js`);
  expect(url.startsWith(`${host.url}/__openclaw__/cap/`)).toBe(true);
  expect((await fetch(url)).status).toBe(200);
  expect((await fetch(`${host.url}/notes/draw.js`)).status).toBe(401);

  await host.load("notes", (api) => api.registerBoardWidgetContentKind(kindOf()));
  expect(await host.view()).toEqual({ ...widget, kindLabel: "Note", unavailable: "surface" });
});

test("BW-23 only a widget that asks for nothing, or has been granted it, gets a ticket", async () => {
  const host = await withNotes();
  const state = async () => {
    const { grantState, viewTicket, viewTicketTtlMs, frameUrl } = await host.view();
    return [grantState, [viewTicket, viewTicketTtlMs, frameUrl].filter(Boolean).length];
  };
  await expect(host.decide(await host.put())).rejects.toThrow("asks for nothing");
  expect(await state()).toEqual(["none", 3]);

  const declared = { netOrigins: [" HTTPS://Api.Example.com/ ", "https://api.example.com:443"] };
  const asking = await host.put({ declared });
  expect(asking.declared).toEqual({ tools: [], netOrigins: ["https://api.example.com"] });
  expect(await state()).toEqual(["pending", 0]);
  await host.decide(asking, "rejected");
  expect(await state()).toEqual(["rejected", 0]);

  const writer = await host.connect(["operator.write"]);
  const { name, revision, instanceId } = asking;
  const own = { sessionKey: "main", name, revision, instanceId, decision: "granted" };
  await expect(writer("board.widget.grant", own)).rejects.toMatchObject({ code: "FORBIDDEN" });
  await host.decide(asking);
  expect(await state()).toEqual(["granted", 3]);

  await host.put({ declared, title: "Renamed" });
  expect(await state()).toEqual(["granted", 3]);
  await host.put({ declared, source: "other code" });
  await expect(host.decide(asking)).rejects.toThrow("has changed");
  expect(await state()).toEqual(["pending", 0]);
});

test("BW-24 a ticket ends with its widget, its grant, its plugins and its time", async () => {
  const host = await withNotes();
  const endings = {
    replaced: () => host.put(),
    removed: () => host.call("board.widget.remove", { sessionKey: "main", name: "w" }),
    async "removed and made again"() {
      await endings.removed();
      await host.ticketFor(["prompt"]);
    },
    revoked: async () => host.decide(await host.view(), "rejected"),
    reloaded: () => host.load("notes", offerKind),
    "another loaded": () => host.load("other", () => {}),
  };
  for (const [name, end] of Object.entries(endings)) {
    await host.ticketFor(["prompt"]);
    const view = await host.view();
    expect([name, (await host.frame(view)).status]).toEqual([name, 200]);
    await end();
    expect([name, (await host.frame(view)).status]).toEqual([name, 401]);
    const event = host.call("board.event", { ticket: view.viewTicket, payload: 1 });
    await expect(event).rejects.toMatchObject({ details: { code: "TICKET_VOID" } });
  }

  const view = await host.view();
  expect(view.viewTicketTtlMs).toBe(20 * 60_000);
  await host.clock.advance(20 * 60_000 - 1);
  expect((await host.frame(view)).status).toBe(200);
  await host.clock.advance(2);
  expect((await host.frame(view)).status).toBe(401);
});

test("BW-24 a restart keeps the widget and voids its ticket", async () => {
  const first = await withNotes();
  await first.put();
  const view = await first.view();
  await first.registry.close();

  const second = await withNotes({ dir: first.dir });
  expect((await second.frame(view)).status).toBe(401);
  expect(await (await second.frame(await second.view())).text()).toContain("hello");
});

test("BW-25 a frame can be asked for again after an outage of the store", async () => {
  const host = await withNotes();
  await host.put();
  const view = await host.view();
  const outage = new HoldfastError("STORE_UNAVAILABLE", "It is down.", { retryable: true });
  const reads = [vi.spyOn(host.store, "get"), vi.spyOn(host.store, "getMany")];
  for (const read of reads) read.mockRejectedValue(outage);
  expect((await host.frame(view)).status).toBe(503);

  for (const read of reads) read.mockRestore();
  expect((await host.frame(view)).status).toBe(200);
});

test("BW-24 BW-25 a frame's address needs its own ticket, and nothing else", async () => {
  const host = await withNotes();
  const sessionKey = "agent:main:a/../b ?ü";
  await host.put({ sessionKey });
  await host.put({ sessionKey, name: "other" });
  await host.put();
  const view = await host.view("w", sessionKey);
  const path = `/__openclaw__/board/${encodeURIComponent(sessionKey)}/w/index.html`;
  expect(view.frameUrl).toBe(`${path}?bt=${encodeURIComponent(view.viewTicket)}`);

  const status = async (frameUrl, method) => (await host.frame({ frameUrl }, { method })).status;
  expect(await status(view.frameUrl)).toBe(200);
  expect(await status(view.frameUrl, "HEAD")).toBe(200);
  expect(await status(view.frameUrl, "POST")).toBe(405);
  expect(await status(path)).toBe(401);
  expect(await status("/__openclaw__/board/%E0/w/index.html")).toBe(404);
  for (const other of [await host.view("other", sessionKey), await host.view()]) {
    expect(await status(`${path}?bt=${other.viewTicket}`)).toBe(401);
  }
  const ticket = view.viewTicket;
  for (let at = 0; at < ticket.length - 1; at += 37) {
    const forged = ticket.slice(0, at) + (ticket[at] === "A" ? "B" : "A") + ticket.slice(at + 1);
    expect(await status(`${path}?bt=${forged}`)).toBe(401);
  }
});

test("BW-35 input past a limit is refused, and the board stays as it was", async () => {
  const host = await withNotes();
  await host.put({ source: "x".repeat(262_144) });
  const before = await host.stored();
  const origins = ["http://a.example", "https://a.example/x", "https://*.example", "https://a;b"];
  const mistakes = [
    { source: "x".repeat(262_145) },
    { name: "Upper" },
    { title: "x".repeat(81) },
    { sessionKey: "agent:" },
    { expectedRevision: 0 },
    { expectedRevision: 2 },
    { declared: { tools: Array.from({ length: 65 }, (_, at) => `t${at}`) } },
    ...origins.map((origin) => ({ declared: { netOrigins: [origin] } })),
  ];
  for (const fields of mistakes) await expect(host.put(fields)).rejects.toMatchObject(INVALID);
  expect(await host.stored()).toEqual(before);

  const many = Array.from({ length: 50 }, (_, at) => host.put({ name: `w${at}` }));
  const refused = (await Promise.allSettled(many)).filter(({ reason }) => reason);
  expect(refused).toHaveLength(3);
  expect((await host.call("board.get", { sessionKey: "main" })).widgets).toHaveLength(48);
  expect((await host.put({ expectedRevision: 1 })).revision).toBe(2);
});

test("BW-36 each change is announced, and a deleted session leaves no board", async () => {
  const host = await withNotes();
  const events = [];
  host.registry.onBroadcast(
    ({ event, payload }) => event === "board.changed" && events.push(payload),
  );
  await host.put({ sessionKey: " MAIN " });
  await host.put();
  await host.put({ name: "gone" });
  await host.call("board.widget.remove", { sessionKey: "main", name: "gone" });
  expect(await host.stored()).toHaveLength(2);

  await host.call("sessions.reset", { key: "main" });
  expect(await host.view()).toMatchObject({ revision: 2 });
  await host.put({ sessionKey: "kept" });
  await host.call("sessions.delete", { key: "main" });

  const { instanceId } = await host.view("w", "kept");
  const keys = (await host.stored()).map(({ key }) => key);
  expect(keys).toEqual(["boards/board/agent:main:kept", `boards/source/${instanceId}`]);
  const ofMain = events.filter(({ sessionKey }) => sessionKey === MAIN);
  expect(ofMain.map(({ revision }) => revision)).toEqual([1, 2, 3, 4, 0]);
});

test("BW-37 a plugin puts a widget under the same checks, and grants itself nothing", async () => {
  const host = await testHost();
  let board;
  await host.load("notes", (api) => {
    offerKind(api);
    board = api.board;
  });
  const content = { kind: "registered", contentKind: "notes:note", source: "hi" };
  const request = { sessionKey: "main", name: "w", content, declared: { tools: ["prompt"] } };
  expect(await board.putWidget(request)).toMatchObject({ grantState: "pending" });
  await expect(board.putWidget({ ...request, name: "../x" })).rejects.toMatchObject(INVALID);

  await host.registry.unload("notes");
  expect(() => board.catalog()).toThrow("retired");
});

test("records of the first format keep opening", async () => {
  const fixture = new URL("fixtures/records-1.json", import.meta.url);
  const records = JSON.parse(readFileSync(fixture, "utf8"));
  const host = await withNotes({ records });

  const board = await host.call("board.get", { sessionKey: "main" });
  expect(board).toMatchObject({ sessionKey: MAIN, ...records[0].value });
  const frame = await host.frame(board.widgets[1]);
  expect(frame.headers.get("content-security-policy")).toContain("https://api.example.com");
  expect(await frame.text()).toContain("<p>second</p>");
  const target = { sessionKey: "main", name: "plain", includeSource: true };
  expect((await host.call("board.widget.get", target)).source).toBe("<p>first</p>");
});
