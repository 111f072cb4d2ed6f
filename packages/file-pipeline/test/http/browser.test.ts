import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { newPage } from "../../../../test-support/browser.js";
import { SAMPLES, svg } from "../../../../test-support/images.js";
import { startHost } from "./support.js";

const SCRIPT = 'document.title = "ran"';
const XHTML = 'xmlns="http://www.w3.org/1999/xhtml"';

const ACTIVE = {
  "picture.svg": svg(),
  "picture.png": svg(),
  "page.html": `<!doctype html><html><script>${SCRIPT}</script></html>`,
  "page.xml": `<?xml version="1.0"?><html ${XHTML}><head><script>${SCRIPT}</script></head></html>`,
  "late.html": `words first <script>${SCRIPT}</script>`,
};

test("uploaded SVG and HTML never run, even where a browser would open them", async (context) => {
  const host = await startHost();
  const page = await newPage(context);
  const titleAfter = async (url: string, response: Response, without: string[]) => {
    const headers = Object.fromEntries(response.headers);
    for (const name of without) delete headers[name];
    const body = Buffer.from(await response.clone().arrayBuffer());
    await page.route(url, (route) => route.fulfill({ headers, body }), { times: 1 });
    await page.goto(url);
    return page.title();
  };

  for (const [name, content] of Object.entries(ACTIVE)) {
    const { url } = await host.upload(content, { name });
    const outcome = await page.goto(url).then(
      () => "shown",
      (error) => error.message,
    );
    expect(outcome).toMatch(/^shown$|Download is starting/);
    expect([name, await page.title()]).toEqual([name, ""]);
  }

  const { url } = await host.upload(svg(), { name: "naïve 絵.svg" });
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.goto(url).catch(() => {}),
  ]);
  expect(download.suggestedFilename()).toBe("naïve 絵.svg");
  // The policy alone stops the script, and without it the script does run.
  const response = await fetch(url);
  expect(await titleAfter(url, response, ["content-disposition"])).not.toBe("ran");
  const unguarded = ["content-disposition", "content-security-policy"];
  expect(await titleAfter(url, response, unguarded)).toBe("ran");
});

test("another site shows an SVG and a photo, and cannot load a file as a script", async (context) => {
  const host = await startHost();
  const drawing = await host.upload(svg(), { name: "drawing.svg" });
  const photo = await host.upload(await SAMPLES.jpeg.make());
  const script = await host.upload(SCRIPT, { name: "code.js" });
  const site = createServer((_req, res) => {
    res.setHeader("content-type", "text/html");
    res.setHeader("cross-origin-embedder-policy", "require-corp");
    res.end(`<title>site</title><script src="${script.url}"></script>
      <img src="${drawing.url}"><img src="${photo.url}?width=32">`);
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());

  const page = await newPage(context);
  await page.goto(`http://localhost:${(site.address() as AddressInfo).port}`);
  expect(await page.evaluate("[...document.images].map((it) => it.naturalWidth)")).toEqual([
    64, 32,
  ]);
  expect(await page.title()).toBe("site");
});
