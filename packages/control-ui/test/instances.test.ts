import { expect, test } from "vitest";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { MARKUP } from "./chat-support.js";
import { expectAccessibleEverywhere, filesSite, READER } from "./files-support.js";

const text = { type: "string" };
const secret = { ...text, "x-sensitive": true };
const configSchema = {
  type: "object",
  required: ["bucket", "token", "mode"],
  properties: {
    bucket: { ...text, pattern: "^[a-z]+$", "x-immutable": true, "x-ui": { labelKey: "bucket" } },
    token: secret,
    mode: { ...text, enum: ["a", "b"], default: "a", "x-ui": { enumKeys: ["fast", "safe"] } },
    retries: { type: "integer", default: 3, "x-ui": { descriptionKey: "markup" } },
    proxy: { type: "object", properties: { host: text, password: secret } },
    logins: { type: "array", items: { type: "object", properties: { user: text, key: secret } } },
    timeout: { type: "integer", "x-ui": { advanced: true } },
  },
};
const messages = {
  en: { name: "Cloud", bucket: "Bucket name", fast: "Fast", safe: "Safe", markup: MARKUP },
  de: { name: "Wolke", bucket: "Eimer", fast: "Schnell", safe: "Sicher" },
};
const files = pluginFiles(
  "cloud",
  `api.registerInstanceType({
    id: "cloud", methods: ["secrets"], configSchemaVersion: 1, defaultLocale: "en", nameKey: "name",
    ...${JSON.stringify({ configSchema, messages })},
    createInstance({ config, services }) {
      if (config.bucket === "gone") throw new Error("The bucket is gone");
      return { secrets: async () => (await services.readSecrets()).value };
    },
  });
  globalThis.secretsOf = (id) => api.instances.call(id, "secrets");`,
);

const secretsOf = (id) => Reflect.get(globalThis, "secretsOf")(id);
const existing = {
  id: "eu",
  name: "Europe",
  type: "cloud",
  config: { bucket: "photos", mode: "a" },
  secretEdits: { "/token": { action: "replace", value: "hush-first" } },
};

/** All that the host sends the page. */
function recordAnswers(page) {
  const answers: unknown[] = [];
  page.on("websocket", (socket) => socket.on("framereceived", (it) => answers.push(it.payload)));
  page.on("response", (response) => answers.push(response.text().catch(() => "")));
  return async () => (await Promise.all(answers)).join("\n");
}

test("CU-8 IS-12 IS-30 IS-31 secrets are set, kept, replaced and cleared, and never come back", async (context) => {
  const { page, visit, call, field, button, link } = await filesSite(context, { files });
  const answers = recordAnswers(page);
  await visit("/instances");
  await link("New instance").click();
  await link("Cloud").click();
  expect(await field("Retries").inputValue()).toBe("3");
  expect(await field("Mode").locator(":checked").innerText()).toBe("Fast");
  expect(await field("Token").getAttribute("placeholder")).toBe("Not set");
  await page.getByText(MARKUP).waitFor();

  await field("Instance ID").fill("eu");
  await field("Bucket name").fill("Not valid");
  await field("Retries").fill("");
  await field("Token").fill("hush-first");
  await field("Password").fill("hush-proxy");
  await button("Add to Logins").click();
  await field("User").fill("ada");
  await field("Key").fill("hush-ada");
  await button("Create").click();
  await page.getByText(/^Bucket name must match/).waitFor();
  expect(await field("Token").inputValue()).toBe("hush-first");
  await expectAccessibleEverywhere(page);
  await field("Bucket name").fill("photos");
  await button("Create").click();
  await page.getByText('Saved "Cloud".').waitFor();
  const logins = [{ user: "ada", key: "hush-ada" }];
  const first = { token: "hush-first", proxy: { password: "hush-proxy" }, logins };
  expect(await secretsOf("eu")).toEqual(first);

  await page.reload();
  await link("Cloud").click();
  expect(await field("Retries").inputValue()).toBe("");
  expect(await field("Bucket name").isDisabled()).toBe(true);
  expect(await field("Token").getAttribute("placeholder")).toMatch(/^Set/);
  await expectAccessibleEverywhere(page);
  await field("Mode").selectOption("Safe");
  await button("Save").click();
  await link("Cloud").click();
  expect(await secretsOf("eu")).toEqual(first);
  const { config } = await call("instances.get", { id: "eu" });
  expect(config).toMatchObject({ bucket: "photos", mode: "b" });
  expect(config).not.toHaveProperty("retries");

  await field("Token").fill("hush-second");
  await button("Remove Password").click();
  await button("Save").click();
  await link("Cloud").click();
  expect(await secretsOf("eu")).toMatchObject({ token: "hush-second", logins });
  expect(await secretsOf("eu")).not.toHaveProperty("proxy.password");
  expect(await field("Password").getAttribute("placeholder")).toBe("Not set");

  expect(await answers()).toContain("secretPresence");
  expect(await answers()).not.toContain("hush-");
});

test("CU-9 a change made elsewhere keeps what was typed, and an instance can be deleted", async (context) => {
  const site = await filesSite(context, { files, browser: { locale: "de-DE" } });
  const { page, call, field, button, link } = site;
  const { version } = await call("instances.create", existing);
  await site.visit("/instances?id=eu");
  expect(await field("Eimer").inputValue()).toBe("photos");
  await field("Retries").fill("7");
  await field("Token").fill("hush-mine");

  await call("instances.update", { id: "eu", expectedVersion: version, name: "Theirs" });
  await page.getByText("was changed elsewhere").waitFor();
  await button("Save").click();
  await button("Save mine over it").waitFor();
  expect(await call("instances.get", { id: "eu" })).toMatchObject({ name: "Theirs" });
  await button("Save mine over it").click();
  await link("Europe").click();
  expect(await field("Retries").inputValue()).toBe("7");
  expect(await secretsOf("eu")).toEqual({ token: "hush-mine" });

  await button("Delete").click();
  await site.agree("Delete");
  await page.getByText('Deleted "Europe".').waitFor();
  await expect(call("instances.get", { id: "eu" })).rejects.toThrow(/eu/);
});

test("CU-6 the config file's instances, and all of a reader's, are only shown", async (context) => {
  const settings = { bucket: "gone", mode: "a", token: "hush-config" };
  const config = { instances: { broken: { type: "cloud", config: settings } } };
  const { page, visit, call, link } = await filesSite(context, { files, config });
  const answers = recordAnswers(page);
  const controls = page.locator(".page :is(input, select, textarea, button):enabled:visible");
  await call("instances.create", existing);
  await visit("/instances");
  await page.getByRole("listitem").getByText("The bucket is gone").waitFor();
  await expectAccessibleEverywhere(page);
  await link("broken").click();
  await page.getByText("It comes from the config file.").waitFor();
  await page.getByLabel("Token").waitFor();
  expect(await controls.count()).toBe(0);

  await visit("/instances/host", READER);
  await link("Europe").waitFor();
  expect(await link("New instance").count()).toBe(0);
  await link("Europe").click();
  await page.getByLabel("Token").waitFor();
  expect(await controls.count()).toBe(0);
  await expectAccessibleEverywhere(page);
  expect(await answers()).not.toContain("hush-");
});
