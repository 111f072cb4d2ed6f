import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { INSECURE_HOST, newPage } from "../../../test-support/browser.js";
import { startProxy } from "../../../test-support/nginx.js";
import { freePort } from "../../../test-support/ports.js";
import { startDeployment, TOKEN } from "../../../test-support/replicas.js";
import { eventually, link, LOGBOOK, mounted } from "./tabs-support.js";

const CHART = fileURLToPath(new URL("../../../examples/plugins/chart", import.meta.url));

/** A kind whose renderer comes from the second origin. */
function registerStamp(api) {
  api.registerBoardWidgetContentKind({
    kind: "stamp",
    label: "Stamp",
    resources: {
      surface: "stamp",
      paths: ["/stamp.js"],
      readPublicResource: () => ({
        body: Buffer.from("document.body.append('Stamped')"),
        contentType: "text/javascript",
      }),
    },
    validateSource() {},
    composeDocument: ({ resourceUrls }) =>
      `<p></p><script src="${resourceUrls["/stamp.js"]}"></script>`,
  });
}

test("the dashboard, tabs and widgets work through a TLS proxy that takes two replicas in turn", async (context) => {
  const [port, publicPort] = [await freePort(), await freePort()];
  const origin = `https://${INSECURE_HOST}:${port}`;
  const deployment = await startDeployment(context);
  const replicas = [];
  const sandboxPorts = [await freePort(), await freePort()];
  for (const sandboxPort of sandboxPorts) {
    deployment.writeConfig({
      gateway: { allowedHosts: [INSECURE_HOST] },
      board: { sandboxPort, sandboxOrigin: `https://${INSECURE_HOST}:${publicPort}` },
    });
    const replica = await deployment.host({ pluginPaths: [CHART, LOGBOOK] });
    await replica.registry.load({ id: "stamp", register: registerStamp });
    replicas.push(replica);
  }
  const { accessLog } = await startProxy(context, [
    { port, upstreams: replicas.map((replica) => replica.port) },
    { port: publicPort, upstreams: sandboxPorts },
  ]);
  const page = await newPage(context, { ignoreHTTPSErrors: true });
  const inside = (name) => page.getByRole("region", { name }).frameLocator("iframe");

  await page.goto(`${origin}/dashboard#token=${TOKEN}`);
  await page.getByText("No widgets here yet").waitFor();
  // One from each replica, so that one is news from where the page is not connected.
  const command = { sessionKey: "main", message: "/chart", idempotencyKey: "chart" };
  await replicas[0].call("chat.send", command);
  await inside("Coffee").locator(".bar").nth(4).waitFor();
  const content = { kind: "registered", contentKind: "stamp", source: "x" };
  await replicas[1].call("board.widget.put", { sessionKey: "main", name: "stamp", content });
  await inside("stamp").getByText("Stamped").waitFor();
  await page.getByRole("button", { name: "Allow" }).click();
  await inside("Host memory").locator(".dot").waitFor();

  const frameUrl = await page
    .getByRole("region", { name: "Coffee" })
    .locator("iframe")
    .getAttribute("src");
  const rendererUrl = await inside("Coffee").locator("script[src]").getAttribute("src");
  expect(rendererUrl).toContain(`${origin}/__openclaw__/cap/`);
  for (const replica of replicas) {
    for (const url of [frameUrl, rendererUrl]) {
      expect((await fetch(url.replace(origin, replica.url))).status).toBe(200);
    }
  }

  await link(page, "Logbook").click();
  const tab = await mounted(page);
  await tab.getByText("Session started").waitFor();
  const log = () => readFileSync(accessLog, "utf8");
  for (const replica of replicas) {
    await eventually(log).toContain(`${replica.port} 200 /logbook-tab/feed/`);
  }
  expect(log()).not.toMatch(/ (401|403|410|5\d\d) /);
});
