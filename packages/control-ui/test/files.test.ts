import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../../test-support/holdfast.js";
import { picture, truncated } from "../../../test-support/images.js";
import { MARKUP } from "./chat-support.js";
import { expectAccessibleEverywhere, filesSite, READER } from "./files-support.js";
import { link as sidebarLink, mounted, tabPlugin } from "./tabs-support.js";

const photo = await picture({ width: 1200, height: 900 }).jpeg().toBuffer();
const chosen = (name, buffer) => ({ name, buffer, mimeType: "application/octet-stream" });
const tile = (page, name) => page.locator(".tiles a").filter({ hasText: name });
const tileNames = (page) => page.locator(".tiles strong").allInnerTexts();
const widthOf = (image) => image.evaluate((img) => img.naturalWidth);

/** Sends the page a drop or a paste that carries one text file. */
const hand = (page, type, name) =>
  page.evaluate(`{
    const data = new DataTransfer();
    data.items.add(new File(["some text"], "${name}"));
    const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    const Kind = ${type === "drop" ? "DragEvent" : "ClipboardEvent"};
    document.querySelector("h1").dispatchEvent(new Kind("${type}", init));
  }`);

test("files are picked by keyboard, dropped and pasted, and a refusal is named", async (context) => {
  const config = { files: { limits: { maxUploadBytes: 1_000_000 } } };
  const { page, visit, button } = await filesSite(context, { config });
  await visit("/files");
  await page.getByRole("heading", { name: "No files yet" }).waitFor();

  const picking = page.waitForEvent("filechooser");
  await button("Choose files").press("Enter");
  const picker = await picking;
  await picker.setFiles([
    chosen("Ünï 写真.JPG", photo),
    chosen("cut.jpg", truncated(photo)),
    chosen("big.bin", Buffer.alloc(30_000_000)),
  ]);
  await hand(page, "drop", "dropped.txt");
  await hand(page, "paste", "pasted.txt");
  await page.getByText("3 files uploaded, 2 failed").waitFor();
  const row = (name) => page.locator(".uploads li").filter({ hasText: name });
  expect(await row("cut.jpg").innerText()).toContain("INVALID_IMAGE");
  expect(await row("big.bin").innerText()).toContain("FILE_TOO_LARGE");

  await eventually(async () => {
    expect(await widthOf(tile(page, "Ünï 写真.JPG").locator("img"))).toBe(400);
    expect((await tileNames(page)).sort()).toEqual(["dropped.txt", "pasted.txt", "Ünï 写真.JPG"]);
  });
  expect(await tile(page, "dropped.txt").locator("img").count()).toBe(0);
  await expectAccessibleEverywhere(page);
});

test("an upload shows its progress, outlasts a change of page, and can be cancelled", async (context) => {
  const { page, visit, button, call } = await filesSite(context);
  await visit("/files");
  await button("Choose files").waitFor();
  const network = await page.context().newCDPSession(page);
  const slow = { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 100_000 };
  await network.send("Network.enable");
  await network.send("Network.emulateNetworkConditions", slow);
  await page.locator("input[type=file]").setInputFiles(chosen("slow.bin", Buffer.alloc(8_000_000)));
  await sidebarLink(page, "Plugins").click();
  await sidebarLink(page, "Files").click();
  await page.getByText(/ · [1-9]\d?%/).waitFor();

  const aborted = page.waitForEvent("requestfailed", (it) => it.method() === "POST");
  await button("Cancel slow.bin").click();
  await aborted;
  expect(await page.getByRole("progressbar").count()).toBe(0);
  expect((await call("files.list")).files).toEqual([]);
});

test("CU-5 a file is tagged, filtered for, copied and deleted, and the gallery is paged", async (context) => {
  const browser = { permissions: ["clipboard-read", "clipboard-write"] };
  const site = await filesSite(context, { browser });
  const { page, field, button, link } = site;
  const name = "<b id=injected>a.jpg";
  const { url } = await site.upload(name, photo);
  for (let count = 0; count < 30; count++) await site.upload(`note-${count}.txt`, "text");
  await site.visit("/files");
  await button("Older").click();
  await tile(page, name).click();
  await page.getByText("1200 × 900").waitFor();
  await button("Copy the URL").click();
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe(url);

  for (const tag of ["<i id=injected>sea", "sun", "rain"]) {
    await field("Add a tag").fill(tag);
    await field("Add a tag").press("Enter");
  }
  await field("Add a collection").fill("Holiday");
  await button("Add collection").click();
  await button("Remove tag rain").click();
  await link("rain").waitFor({ state: "detached" });
  await link("<i id=injected>sea").waitFor();
  expect(await page.locator("#injected").count()).toBe(0);
  await expectAccessibleEverywhere(page);

  await link("Holiday").click();
  await eventually(async () => expect(await tileNames(page)).toEqual([name]));
  await field("Filter by tag").selectOption("rain (0)");
  await page.getByRole("heading", { name: "No file matches" }).waitFor();
  await button("Delete tag").click();
  await site.agree("Delete");
  await eventually(async () => expect(await tileNames(page)).toHaveLength(30));
  await field("Filter by tag").selectOption("sun (1)");
  await tile(page, name).click();
  await button("Delete").click();
  await site.agree("Delete");
  await page.getByRole("heading", { name: "No file matches" }).waitFor();
  expect((await fetch(url)).status).toBe(404);
});

test("CU-5 CU-6 results arrive live, a block is marked, and a reader can change nothing", async (context) => {
  let decide;
  Object.assign(globalThis, { verdict: new Promise((resolve) => (decide = resolve)) });
  const config = {
    instances: { review: { type: "review:post_save" } },
    files: { pipeline: { postSave: [{ instance: "review" }] } },
  };
  const { page, visit, upload, button, link } = await filesSite(context, { config });
  onTestFinished(() => decide("pass"));
  const { id } = await upload("a.jpg", photo);
  await visit(`/files?file=${id}`);
  const card = page.getByRole("region", { name: "Processing" });
  await card.getByRole("status").getByText("Processing").waitFor();
  decide("block");
  await page.getByText("A post-save step blocked this file.").waitFor();
  expect(JSON.parse(await card.locator("pre").innerText())).toEqual({ note: MARKUP });
  await expectAccessibleEverywhere(page);
  await link("Files").click();
  await tile(page, "a.jpg").getByText("Blocked").click();

  Object.assign(globalThis, { verdict: "pass" });
  await button("Run again").click();
  await card.getByText("Pass", { exact: true }).waitFor();
  await eventually(async () => expect(await widthOf(page.getByAltText("a.jpg"))).toBe(1200));

  const controls = page.locator(".page :is(input, select, button):enabled:visible");
  await visit("/files", READER);
  await tile(page, "a.jpg").waitFor();
  expect((await controls.count()) + (await link("Import").count())).toBe(0);
  await link("Pipeline").click();
  await page.getByRole("heading", { name: "Access steps" }).waitFor();
  expect(await controls.count()).toBe(0);
  await link("Files").click();
  await tile(page, "a.jpg").click();
  await card.waitFor();
  expect(await controls.evaluateAll((all) => all.map((it) => it.id || it.title))).toEqual([
    "file-url",
    "Copy",
  ]);
});

test("CU-7 tabs keep the slugs files and instances", async (context) => {
  const slugs = ["files", "instances"];
  const tabs = slugs.map((slug) => ({ id: `My ${slug}`, slug, path: "/p-page" }));
  const { page, url, visit, link } = await filesSite(context, { files: tabPlugin("p", tabs) });
  for (const slug of slugs) {
    await visit(`/${slug}`);
    await (await mounted(page)).getByText("Plugin page").waitFor();
  }
  await sidebarLink(page, "Instances").click();
  await link("New instance").waitFor();
  await sidebarLink(page, "Files").click();
  await link("Pipeline").click();
  await page.reload();
  await page.getByRole("heading", { name: "Access steps" }).waitFor();
  expect(page.url()).toBe(`${url}/files/host?view=pipeline`);
});
