import { expect, test } from "vitest";
import { expectAccessible } from "../../../test-support/browser.js";
import { dashboard } from "../../../test-support/dashboard.js";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { link, mounted, tabPlugin } from "./tabs-support.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const READER = "reader-token-0123456789";

// The session "stuck" has a machine that is stopped, outdated, and removed only at the second try.
const files = pluginFiles(
  "cloud",
  `let hasRefused = false;
  const isStuck = (entry) => entry.sessionKey.endsWith("stuck");
  api.registerSandboxBackend("cloud", {
    factory: async ({ scopeKey }) => {
      const name = "vm-" + scopeKey.split(":").at(-1);
      const unused = async () => { throw new Error("Nothing runs here."); };
      return {
        id: "cloud", runtimeId: name, runtimeLabel: name, workdir: "/workspace",
        configLabel: "debian:12", configLabelKind: "Image",
        buildExecSpec: unused, runShellCommand: unused,
      };
    },
    manager: {
      describeRuntime: async ({ entry }) =>
        ({ running: !isStuck(entry), configLabelMatch: !isStuck(entry) }),
      async removeRuntime({ entry }) {
        if (!isStuck(entry) || hasRefused) return;
        hasRefused = true;
        throw new Error(${JSON.stringify(`The provider said ${MARKUP}`)});
      },
    },
  });`,
);
const config = {
  agents: { defaults: { sandbox: { mode: "all", backend: "cloud", scope: "session" } } },
  gateway: { auth: { tokens: [{ token: READER, scopes: ["operator.read"] }] } },
};

const use = async (host, sessionKey) => (await host.sandbox.open({ sessionKey })).close();
const idsIn = async (host) => (await host.sandbox.list()).runtimes.map((it) => it.runtimeId).sort();
const rowOf = (page, name) => page.getByRole("listitem").filter({ hasText: name });

test("CU-5 sandboxes appear live, and a failed removal shows its cause and is retried", async (context) => {
  const { page, host, visit } = await dashboard(context, { files, config });
  await visit("/sandboxes");
  await page.getByRole("heading", { name: "No sandboxes yet" }).waitFor();

  await use(host, "fine");
  await use(host, "stuck");
  const stuck = rowOf(page, "vm-stuck");
  await rowOf(page, "vm-fine").getByText("Running", { exact: true }).waitFor();
  await stuck.getByText("Not running").waitFor();
  expect(await stuck.innerText()).toMatch(/Outdated.*cloud.*stuck.*debian:12.*Created.*Last used/s);
  expect(await rowOf(page, "vm-fine").innerText()).not.toContain("Outdated");
  await expectAccessible(page);

  await rowOf(page, "vm-fine").getByRole("button", { name: "Recreate" }).click();
  await page.getByRole("dialog").getByText("is deleted: installed programs").waitFor();
  await page.keyboard.press("Escape");
  await stuck.getByRole("button", { name: "Recreate" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Recreate" }).click();
  await page
    .getByRole("alert")
    .getByText('"vm-stuck" could not be removed: The provider')
    .waitFor();
  await page.reload();
  await stuck.getByText(`The provider said ${MARKUP}`).waitFor();
  expect(await page.locator("main img").count()).toBe(0);
  expect(await idsIn(host)).toEqual(["vm-fine", "vm-stuck"]);

  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await expectAccessible(page);
  await stuck.getByRole("button", { name: "Retry removal" }).click();
  await stuck.waitFor({ state: "detached" });
  expect(await idsIn(host)).toEqual(["vm-fine"]);
});

test("CU-6 a reader gets no controls, and an administrator prunes", async (context) => {
  const sandbox = { ...config.agents.defaults.sandbox, prune: { idleHours: 1e-9 } };
  const options = { files, config: { ...config, agents: { defaults: { sandbox } } } };
  const { page, host, visit } = await dashboard(context, options);
  await use(host, "old");
  await visit("/sandboxes", READER);
  await rowOf(page, "vm-old").waitFor();
  expect(await page.locator("hf-sandboxes-page button").count()).toBe(0);

  await visit("/sandboxes");
  await page.getByRole("button", { name: "Prune" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Prune" }).click();
  await page.getByText("Removed 1 sandbox.").waitFor();
  expect(await idsIn(host)).toEqual([]);
});

test("a sandbox whose plugin is gone can be forgotten", async (context) => {
  const { page, host, visit } = await dashboard(context, { files, config });
  await use(host, "orphan");
  await host.registry.unload("cloud");
  await visit("/sandboxes");
  await rowOf(page, "vm-orphan").getByText('There is no sandbox backend "cloud"').waitFor();
  await rowOf(page, "vm-orphan").getByRole("button", { name: "Forget" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Forget" }).click();
  await page.getByRole("alert").getByText('"vm-orphan" is forgotten, but may still').waitFor();
  expect(await idsIn(host)).toEqual([]);
});

test("CU-7 a tab keeps the slug sandboxes, and the page says how to turn them on", async (context) => {
  const tabs = [{ id: "Mine", slug: "sandboxes", path: "/p-page" }];
  const { page, url, visit } = await dashboard(context, { files: tabPlugin("p", tabs) });
  await visit("/sandboxes");
  await (await mounted(page)).getByText("Plugin page").waitFor();
  expect(page.url()).toBe(`${url}/sandboxes`);
  expect(await page.locator("nav [aria-current=page]").allInnerTexts()).toEqual(["Mine"]);

  await link(page, "Sandboxes").click();
  await page.reload();
  await page.getByRole("heading", { name: "Sandboxing is off" }).waitFor();
  await page.getByText('sandbox: { mode: "all" }').waitFor();
  expect(await page.locator("nav [aria-current=page]").allInnerTexts()).toEqual(["Sandboxes"]);
  await expectAccessible(page);
});
