import { createHmac } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { expectAccessible } from "../../../test-support/browser.js";
import { dashboard } from "../../../test-support/dashboard.js";
import { READER, SCOPED_TOKENS, shopDatabase } from "../../../test-support/previews.js";
import { link, mounted, tabPlugin } from "./tabs-support.js";

const SECRET = "webhook-secret-0123456789";
const MARKUP = "<img/src=x/onerror=alert(1)>";
const PR = { repo: "acme/payments", number: 482 };
const OPEN = { ...PR, sourceYardId: "shop", redact: ["email"] };

function configOf(yards = {}) {
  return {
    previews: { yards: { shop: { source: shopDatabase() }, ...yards }, github: { secret: SECRET } },
    gateway: { auth: { tokens: SCOPED_TOKENS } },
  };
}

const region = (page, name) => page.getByRole("region", { name, exact: true });

async function deliverOpened(url, repo) {
  const body = JSON.stringify({
    action: "opened",
    number: 7,
    repository: { full_name: repo },
    pull_request: { updated_at: "2026-01-01T00:00:00Z" },
  });
  const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
  const headers = { "x-github-event": "pull_request", "x-hub-signature-256": signature };
  await fetch(`${url}/api/v1/acp/previews/github`, { method: "POST", body, headers });
}

test("a preview is opened, read, extended, copied and closed on its page", async (context) => {
  const browser = { permissions: ["clipboard-read", "clipboard-write"] };
  const { page, host, visit } = await dashboard(context, { config: configOf(), browser });
  await visit();
  await link(page, "Previews").click();
  await page.getByRole("heading", { name: "No live previews" }).waitFor();

  await page.getByRole("button", { name: "Open a preview" }).click();
  await page.getByLabel("Repository").fill(" acme/payments ");
  await page.getByLabel("Pull request").fill("482");
  await page.getByLabel("Fields to redact").fill("emial");
  await page.getByLabel("Sample").fill("57.7");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("emial").waitFor();
  await expectAccessible(page);
  await page.getByLabel("Fields to redact").fill("email, phone,");
  await page.keyboard.press("Enter");

  const live = region(page, "Live previews");
  await live.getByText("of 300 rows, in 2 tables").click();
  const { location, tables, warnings, ...preview } = await host.previews.get(PR);
  expect(preview).toMatchObject({ sampleRate: 0.577, redacted: ["email", "phone"] });
  expect(await live.innerText()).toMatch(/acme\/payments#482.*left.*shop.*57\.7%.*email, phone/s);
  await live.getByText(warnings[0]).waitFor();
  const { drawn, kept } = tables.find(({ table }) => table === "orders");
  const cells = live.getByRole("row", { name: "orders" }).getByRole("cell");
  expect(await cells.allInnerTexts()).toEqual(["240", `${kept}`, `${drawn}`, "0", "0", ""]);

  expect(await page.content()).not.toContain(location);
  await live.getByRole("button", { name: "Location" }).click();
  await live.getByRole("button", { name: "Copy" }).click();
  await page.getByText("Copied the location.").waitFor();
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe(location);
  await expectAccessible(page);

  await live.getByRole("button", { name: "Add a day" }).click();
  await page.getByText("Extended acme/payments#482.").waitFor();
  expect(await host.previews.get(PR)).toMatchObject({ id: preview.id, hoursRemaining: 96 });

  const dialog = page.getByRole("dialog");
  await live.getByRole("button", { name: "Close" }).click();
  await dialog.getByRole("button", { name: "Cancel" }).click();
  expect(existsSync(location)).toBe(true);
  await live.getByRole("button", { name: "Close" }).click();
  await dialog.getByRole("button", { name: "Close preview" }).click();
  await region(page, "Recently reaped").getByText("Closed").waitFor();
  expect(existsSync(location)).toBe(false);
});

test("a viewer on a dark phone sees time run down, events and each workspace, and no control", async (context) => {
  const config = configOf({ theirs: { source: shopDatabase(), workspace: "team" } });
  const browser = { viewport: { width: 360, height: 740 }, colorScheme: "dark" } as const;
  const { page, host, url, visit } = await dashboard(context, { config, browser });
  const { expiresAt } = await host.previews.open({ ...OPEN, ttlHours: 0.5 });
  await host.previews.open({ ...OPEN, number: 9, sourceYardId: "theirs" }, { workspace: "team" });
  await page.clock.install();
  await page.clock.setFixedTime(Date.parse(expiresAt) - 90_000);
  await visit("/previews", READER);

  const live = region(page, "Live previews");
  await live.getByText("1 min 30 s left").waitFor();
  expect(await page.locator(".summary").innerText()).toMatch(
    /^Live\s1\sDue.*\s1\sReaped.*\s0\s.*#482$/s,
  );
  await page.clock.setFixedTime(Date.parse(expiresAt));
  await deliverOpened(url, MARKUP);
  await page.clock.runFor(5000);
  await live.getByText("Expired").waitFor();
  await region(page, "Events from GitHub")
    .getByText(`${MARKUP} is not in previews.github`)
    .waitFor();
  await live.getByText("of 300 rows").click();
  expect(await page.locator("hf-previews-page").getByRole("button").count()).toBe(0);
  await expectAccessible(page);

  await page.getByLabel("Workspace").selectOption("team");
  await live.getByRole("heading", { name: "acme/payments#9" }).waitFor();
  expect(await live.getByRole("listitem").count()).toBe(1);
});

test("CU-7 a tab keeps the slug previews, and the page says how to name a Yard", async (context) => {
  const tabs = [{ id: "Mine", slug: "previews", path: "/p-page" }];
  const { page, url, visit } = await dashboard(context, { files: tabPlugin("p", tabs) });
  await visit("/previews");
  await (await mounted(page)).getByText("Plugin page").waitFor();
  expect(page.url()).toBe(`${url}/previews`);

  await link(page, "Previews").click();
  await page.reload();
  await page.getByRole("heading", { name: "No source Yard yet" }).waitFor();
  expect(await page.getByRole("button", { name: "Open a preview" }).count()).toBe(0);
  await expectAccessible(page);
});
