import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { expectAccessible } from "../../../test-support/browser.js";
import { dashboard } from "../../../test-support/dashboard.js";
import {
  call,
  eventually,
  link,
  LOGBOOK,
  mounted,
  tabFrames,
  tabPlugin,
  watchGrants,
} from "./tabs-support.js";

const NOTES = fileURLToPath(new URL("../../../examples/plugins/notes", import.meta.url));
const MARKUP = `<img src=x onerror="hacked=1"><b id=injected>`;

test("UI-8 UI-19 UI-29 UI-30 the logbook loads without the token, follows the theme and opens a session", async (context) => {
  const site = await dashboard(context, { host: { pluginPaths: [LOGBOOK, NOTES] } });
  const { page } = site;
  const framed = [];
  page.on("request", (it) => {
    if (it.frame() !== page.mainFrame()) framed.push(it);
  });
  await site.visit("/logbook");
  const frame = await mounted(page);
  await frame.getByText("Nothing yet").waitFor();
  expect(await tabFrames(page).getAttribute("sandbox")).toBe("allow-scripts");
  expect((await fetch(frame.url())).status).toBe(401);

  const sent = await Promise.all(framed.map(async (it) => [it.url(), await it.allHeaders()]));
  expect(JSON.stringify(sent)).toContain("holdfast-frame-");
  expect(JSON.stringify(sent) + (await frame.content())).not.toContain(site.host.token);
  for (const reach of ["parent.localStorage", "localStorage", "document.cookie"]) {
    await expect(frame.evaluate(reach)).rejects.toThrow("SecurityError");
  }

  const accent = () =>
    frame.evaluate(`document.documentElement.style.getPropertyValue("--accent")`);
  await eventually(accent).toBe("#0a6b62");
  await page.getByRole("button", { name: "Dark theme" }).click();
  await eventually(accent).toBe("#55d3c2");

  await call(site, "plugins.reload", { plugins: [{ pluginId: "logbook" }] });
  await call(site, "tools.invoke", { name: "note_list", sessionKey: "agent:main:<b>plans" });
  await frame.getByText("note_list").waitFor();
  await expectAccessible(page);
  await frame.getByRole("button", { name: "Open <b>plans" }).first().click();
  await page.waitForURL(`${site.url}/chat/main/%3Cb%3Eplans`);
});

test("UI-3 UI-4 UI-6 UI-26 the sidebar follows the plugins, and their strings stay text", async (context) => {
  const tabs = [
    { id: "a", label: MARKUP, description: MARKUP, group: "agent", icon: MARKUP },
    { id: "last", order: 2, icon: "book" },
    { id: "open", path: "/p-open", order: 1 },
  ];
  const site = await dashboard(context, { files: tabPlugin("p", tabs) });
  const { page } = site;
  const grants = watchGrants(page);
  await site.visit("/no-such-tab");
  await page.getByText("There is nothing here").waitFor();
  await expectAccessible(page);
  const reconnects = [];
  page.on("websocket", (socket) => reconnects.push(socket));
  const section = async (name) => {
    const links = page.getByRole("list", { name, exact: true }).getByRole("link");
    return (await links.allTextContents()).map((text) => text.trim());
  };
  const iconOf = (name) => link(page, name).locator("svg").innerHTML();
  expect(await section("Control")).toEqual(["Plugins", "Instances", "Previews", "open", "last"]);
  expect((await section("Agent")).at(-1)).toBe(MARKUP);
  expect(await iconOf(MARKUP)).toBe(await iconOf("open"));
  expect(await iconOf("last")).not.toBe(await iconOf("open"));

  await link(page, MARKUP).click();
  await page.getByRole("heading", { name: `${MARKUP} has no page` }).waitFor();
  expect(await page.locator("#injected, img[src=x]").count()).toBe(0);
  await link(page, "open").click();
  await (await mounted(page)).getByText("Plugin page").waitFor();
  expect(grants).toEqual([]);

  await call(site, "plugins.setEnabled", { pluginId: "p", enabled: false });
  await page.getByText("open is no longer available").waitFor();
  expect(await section("Control")).toEqual(["Plugins", "Instances", "Previews"]);
  expect(await tabFrames(page).count()).toBe(0);
  await call(site, "plugins.setEnabled", { pluginId: "p", enabled: true });
  await (await mounted(page)).getByText("Plugin page").waitFor();
  expect(reconnects).toEqual([]);
});

test("UI-9 UI-13 UI-14 UI-16 a tab lives at its slug or its page, under the base path", async (context) => {
  const tabs = [
    { id: "slugged", slug: "notes", path: "/p-page" },
    { id: "clash", slug: "chat", path: "/p-open" },
    { id: "a&b", path: "/p-open" },
  ];
  const config = { gateway: { controlUi: { basePath: "admin/" } } };
  const site = await dashboard(context, { files: tabPlugin("p", tabs), config });
  const { page, url } = site;
  const placed = { id: "t", surface: "tab", label: "Placed", placement: "route:schedule" };
  const register = (api) => api.session.controls.registerControlUiDescriptor(placed);
  await site.host.registry.load({ id: "schedule", register }, { origin: "bundled" });
  await site.visit("/admin/plugin?plugin=schedule&id=t");
  await page.waitForURL(`${url}/admin/schedule`);
  expect(await link(page, "Placed").count()).toBe(0);
  expect(await Promise.all(tabs.map(({ id }) => link(page, id).getAttribute("href")))).toEqual([
    "/admin/notes",
    "/admin/plugin?plugin=p&id=clash",
    "/admin/plugin?plugin=p&id=a%26b",
  ]);

  await page.goto(`${url}/admin/plugin?plugin=p&id=slugged&p.day=3&other=1#part`);
  await (await mounted(page)).getByText("Plugin page").waitFor();
  expect(page.url()).toBe(`${url}/admin/notes?p.day=3#part`);
  expect(await link(page, "slugged").getAttribute("aria-current")).toBe("page");
  await page.goBack();
  await page.waitForURL(`${url}/admin/schedule`);
});
