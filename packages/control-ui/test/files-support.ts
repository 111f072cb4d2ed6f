import { join } from "node:path";
import { expectAccessible } from "../../../test-support/browser.js";
import { dashboard } from "../../../test-support/dashboard.js";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { MARKUP } from "./chat-support.js";

export const READER = "a-token-that-may-only-read-0123456789";

const bundledPaths = [join(import.meta.dirname, "../../../plugins/files")];

/** A post-save step that waits for `globalThis.verdict`, and an upload step that rejects text. */
const reviewer = pluginFiles(
  "review",
  `const stage = (runtime) => ({ configSchemaVersion: 1, createInstance: async () => runtime });
  const identity = (id, name) => ({
    id, version: "1.2.0", apiVersion: 1, kind: "processor",
    defaultLocale: "en", nameKey: "name", messages: { en: { name } },
  });
  api.registerFilePlugin({
    ...identity("review", "Review"),
    stages: {
      post_save: stage({
        execute: async () => ({
          disposition: { value: await globalThis.verdict },
          details: { note: ${JSON.stringify(MARKUP)} },
        }),
      }),
    },
  });
  api.registerFilePlugin({
    ...identity("gate", "Gate"),
    stages: {
      upload: stage({
        check: async () => ({ status: "applicable" }),
        process: async () => ({ status: "reject", reason: "Not on a Tuesday" }),
      }),
    },
  });`,
);

export async function filesSite(context, { config = {}, files = {}, browser = {} } = {}) {
  const tokens = [{ token: READER, scopes: ["operator.read"], owner: "main" }];
  const site = await dashboard(context, {
    files: { ...reviewer, ...files },
    config: { gateway: { auth: { tokens } }, ...config },
    host: { bundledPaths },
    browser,
  });
  const headers = { authorization: `Bearer ${site.host.token}` };
  return Object.assign(site, {
    call: (method, params = {}) => site.host.gateway.call(method, params),
    button: (name) => site.page.getByRole("button", { name, exact: true }),
    link: (name) => site.page.locator("main").getByRole("link", { name, exact: true }),
    field: (name) => site.page.getByLabel(name, { exact: true }),
    agree: (name) => site.page.getByRole("dialog").getByRole("button", { name }).click(),
    upload: async (name, content) => {
      const body = new FormData();
      body.set("file", new File([content], name));
      return (await fetch(`${site.url}/api/files`, { method: "POST", headers, body })).json();
    },
  });
}

/** Checks the page as it is, and on a phone in the dark. */
export async function expectAccessibleEverywhere(page) {
  await expectAccessible(page);
  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: "dark" });
  await expectAccessible(page);
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.emulateMedia({ colorScheme: "light" });
}
