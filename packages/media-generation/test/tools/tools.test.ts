import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { fails, KINDS, provider, resultOf, withModels } from "../providers.js";
import { DELIVERED, EDITS, gate, IN_MAIN, PICTURE, REMOTE, toolHost } from "./support.js";

const MIB = 1024 * 1024;
const FROM_IMAGES = { capabilities: { imageToVideo: { enabled: true, maxInputImages: 9 } } };

test("MG-20 a tool is offered for a configured provider or model, while plugins are enabled", async () => {
  const unset = { isConfigured: () => false, setupHint: "Set a key." };
  const providers = [provider("image", "a"), provider("music", "b", unset)];
  const offered = async (config) => (await toolHost(providers, { config })).offered();
  expect(await offered({})).toEqual(["image_generate"]);
  expect(await offered(withModels({ music: "b/one" }))).toEqual([
    "image_generate",
    "music_generate",
  ]);
  expect(await offered({ plugins: { enabled: false } })).toEqual([]);
  expect(await (await toolHost(providers)).call("media.providers")).toMatchObject({
    music: [{ id: "b", pluginId: "providers", configured: false, setupHint: "Set a key." }],
    video: [],
  });
});

test("MG-20 a configured model turns automatic fallback off", async () => {
  const providers = [provider("image", "a", { work: fails("down") }), provider("image", "b")];
  expect(await (await toolHost(providers)).use("image")).toMatchObject({ provider: "b" });
  const pinned = await toolHost(providers, { config: withModels({ image: "a/one" }) });
  await expect(pinned.use("image")).rejects.toThrow("down");
  expect(await pinned.tasks()).toMatchObject([{ status: "failed", attempts: [{ provider: "a" }] }]);
});

test("MG-21 references load from the workspace, the media folder and URLs", async () => {
  const paint = provider("image", "a", {
    ...EDITS,
    work: () => resultOf("image", { buffer: PICTURE }),
  });
  const host = await toolHost([paint]);
  const [made] = (await host.use("image")).paths;
  const data = `data:image/png;base64,${PICTURE.toString("base64")}`;
  const file = pathToFileURL(join(host.dir, "work/cat.png")).href;
  await host.use("image", {
    image: " cat.png ",
    images: [file, made, data, REMOTE],
    size: "64 X 64",
  });
  expect(paint.requests[1].inputImages).toMatchObject(
    Array(5).fill({ buffer: PICTURE, mimeType: "image/png" }),
  );
  expect(host.fetched).toEqual([REMOTE]);
});

test("MG-21 a reference may be the path that another replica gave to shared media", async () => {
  const paint = provider("image", "a", {
    ...EDITS,
    work: () => resultOf("image", { buffer: PICTURE }),
  });
  const copies = new Map();
  const host = await toolHost([paint], { findByPath: async (path) => copies.get(path) });
  const [path] = (await host.use("image")).paths;
  copies.set("/other/media/all/a.png", { path });
  await host.use("image", { image: "/other/media/all/a.png" });
  expect(paint.requests[1].inputImages).toMatchObject([{ buffer: PICTURE }]);
  await expect(host.use("image", { image: "/other/media/all/b.png" })).rejects.toThrow(/outside/);
});

test("MG-21 the video tool forwards URLs and aligns roles, and a sandboxed run refuses URLs", async () => {
  const film = provider("video", "a", FROM_IMAGES);
  const host = await toolHost([film]);
  await host.use("video", { image: "cat.png", images: [REMOTE], imageRoles: ["", "last_frame"] });
  expect(film.requests[0].inputImages).toEqual([
    { buffer: PICTURE, mimeType: "image/png", fileName: "cat.png" },
    { url: REMOTE, role: "last_frame" },
  ]);
  const sandboxed = host.toolOn(undefined, { sandboxed: true });
  await expect(sandboxed.execute("1", { prompt: "a", image: REMOTE })).rejects.toThrow(/sandboxed/);
  expect(host.fetched).toEqual([]);
});

test("MG-21 bad params and references give their cause, and make no task", async () => {
  const capabilities = { ...EDITS.capabilities, generate: { maxCount: 2 } };
  const host = await toolHost([
    provider("image", "a", { capabilities }),
    provider("video", "a", FROM_IMAGES),
  ]);
  const at = (path) => join(host.dir, path);
  writeFileSync(at("private.png"), PICTURE);
  symlinkSync(at("private.png"), at("work/link.png"));
  symlinkSync(host.dir, at("work/up"));
  writeFileSync(at("work/notes.txt"), "words");
  writeFileSync(at("work/big.png"), Buffer.alloc(6 * MIB + 1));

  for (const [kind, args, cause] of [
    ["image", { prompt: "  " }, /prompt is empty/],
    ["image", { prompt: "a".repeat(32_001) }, /prompt/],
    ["image", { count: 3 }, /count is 3, but a\/one can make 2/],
    ["image", { count: 5 }, /count/],
    ["image", { aspectRatio: "7:5" }, /aspectRatio must be one of/],
    ["image", { colour: "red" }, /colour is not a known field/],
    ["image", { model: "nothing" }, /Use one of: a\/one/],
    ["image", { images: Array(17).fill("cat.png") }, /limit is 16/],
    ["image", { image: "../private.png" }, /outside the workspace/],
    ["image", { image: "../absent.png" }, /outside the workspace/],
    ["image", { image: "link.png" }, /outside the workspace/],
    ["image", { image: "up/private.png" }, /outside the workspace/],
    ["image", { image: pathToFileURL(at("private.png")).href }, /outside the workspace/],
    ["image", { image: "absent.png" }, /no such file/],
    ["image", { image: "." }, /not a file/],
    ["image", { image: "notes.txt" }, /text\/plain, not image/],
    ["image", { image: "big.png" }, /larger than 6291456/],
    ["image", { image: "data:nonsense" }, /not a valid data/],
    ["video", { video: "data:video/mp4;base64,AAAA" }, /data: URL cannot be used/],
    ["video", { image: "cat.png", imageRoles: ["a", "b"] }, /2 roles for 1/],
  ]) {
    await expect(host.use(kind, args, IN_MAIN)).rejects.toThrow(cause);
  }
  expect([await host.tasks(), host.registry.openHolds()]).toEqual([[], []]);
});

test("MG-5 music has five minutes by default, and never less than two", async () => {
  const tune = provider("music", "a");
  const host = await toolHost([tune]);
  for (const timeoutMs of [undefined, 5, 200_000]) {
    await host.use("music", timeoutMs && { timeoutMs });
  }
  expect(tune.requests.map(({ timeoutMs }) => timeoutMs)).toEqual([300_000, 120_000, 200_000]);
});

test("MG-30 with a session the tool answers started, and the session gets the files or the error", async () => {
  const host = await toolHost([
    provider("image", "a"),
    provider("music", "a", { work: fails("bad key sk-secret-1") }),
  ]);
  host.registry.secrets.add("sk-secret-1");
  const started = await host.use("image", {}, IN_MAIN);
  const { taskId, runId } = started;
  expect(started).toEqual({
    async: true,
    status: "started",
    taskId,
    runId,
    task: { taskId, runId },
  });
  expect(runId).toMatch(/^tool:image_generate:[0-9a-f-]{36}$/);
  const { files } = await host.until(taskId, DELIVERED);
  await host.until((await host.use("music", {}, IN_MAIN)).taskId, {
    status: "failed",
    ...DELIVERED,
  });

  expect(host.reports).toMatchObject([
    { key: "agent:main:main", files: [{ path: files[0].path, mimeType: "image/png" }] },
    { text: expect.stringContaining("bad key"), files: [] },
  ]);
  expect(JSON.stringify([host.reports, await host.tasks()])).not.toContain("sk-secret-1");
});

test.each(KINDS)(
  "MG-30 MG-31 with no session to wake, %s waits and is saved in its folder",
  async (kind) => {
    const host = await toolHost([provider(kind, "a")], { noSessions: true });
    const details = await host.use(kind, { filename: "../My Cat.exe" }, IN_MAIN);
    const [path] = details.paths;
    expect(details).toMatchObject({
      provider: "a",
      model: "one",
      count: 1,
      attempts: [],
      attachments: [{ path, name: expect.stringMatching(/^My Cat\.(png|wav|mp4)$/) }],
      media: { mediaUrls: [path] },
    });
    expect(path).toContain(join(host.dir, "media", `tool-${kind}-generation`, "my-cat-"));
    expect(readFileSync(path, "utf8")).toBe("a");
    expect(await host.tasks()).toMatchObject([{ taskId: details.taskId, status: "succeeded" }]);
  },
);

test("MG-31 one file over the limit deletes the batch, and the config moves the limit", async () => {
  const sizes = [6 * MIB, 6 * MIB + 1].map((size) => ({ buffer: Buffer.alloc(size, 1) }));
  const providers = [provider("image", "a", { work: () => resultOf("image", ...sizes) })];
  const host = await toolHost(providers);
  await expect(host.use("image")).rejects.toThrow(/6291457 bytes.*mediaMaxMb/);
  expect([host.log, host.savedFiles()]).toEqual([["saved", "deleted"], []]);
  expect(await host.tasks()).toMatchObject([{ status: "failed", files: [] }]);

  const roomy = await toolHost(providers, { config: withModels({}, { mediaMaxMb: 7 }) });
  expect(await roomy.use("image")).toMatchObject({ count: 2 });
});

test("MG-31 a video that is only a URL, or too large and has one, is delivered as its URL", async () => {
  let videos = [
    { url: "https://films.example/1" },
    { url: "https://films.example/2", buffer: Buffer.alloc(16 * MIB + 1, 1) },
  ];
  const host = await toolHost([
    provider("video", "a", { work: () => resultOf("video", ...videos) }),
  ]);
  const mediaUrls = videos.map(({ url }) => url);
  expect(await host.use("video")).toMatchObject({ count: 2, paths: [], media: { mediaUrls } });
  videos = [{ url: "javascript:alert(1)" }];
  await expect(host.use("video")).rejects.toThrow(/not http/);
});

test("MG-32 status shows the session's running tasks, and list the providers", async () => {
  const working = gate();
  const work = ({ onProgress }) => (
    onProgress({ fraction: 0.5, message: "Drawing" }),
    working.pass()
  );
  const host = await toolHost([provider("image", "a", { ...EDITS, work, label: "A" })]);
  const status = (sessionKey) => host.use("image", { action: " Status" }, { sessionKey });
  const first = await host.use("image", {}, IN_MAIN);
  await working.reached;
  await host.clock.advance(250);
  await host.until(first.taskId, {
    provider: "a",
    chosenAs: "automatic",
    progress: { fraction: 0.5 },
  });

  expect(await status("other")).toEqual({ action: "status", active: false });
  expect(await status("main")).toEqual({
    action: "status",
    active: true,
    existingTask: true,
    status: "running",
    task: first.task,
    taskKind: "image_generation",
    progressSummary: "Drawing (50%)",
  });
  const second = await host.use("image", { prompt: "a dog" }, IN_MAIN);
  expect((await status("main")).tasks).toMatchObject([{ task: first.task }, { task: second.task }]);
  expect((await host.use("image", { action: "list" })).providers).toMatchObject([
    {
      id: "a",
      label: "A",
      defaultModel: "one",
      models: ["one"],
      configured: true,
      modes: ["generate", "edit"],
      ...EDITS,
    },
  ]);
  working.open();
});

test("MG-33 a session's repeat starts nothing while it runs, or for two minutes after it succeeds", async () => {
  const working = gate();
  const paint = provider("image", "a", { work: working.pass });
  const host = await toolHost([paint]);
  const ask = (request = IN_MAIN) => host.use("image", {}, request);
  const both = await Promise.all([ask(), ask()]);
  const { task } = both.find(({ status }) => status === "started");
  expect(both.filter((it) => it.duplicateGuard)).toMatchObject([{ task, active: true }]);
  working.open();
  await host.until(task.taskId, DELIVERED);

  await host.clock.advance(119_999);
  expect(await ask()).toMatchObject({ duplicateGuard: true, status: "succeeded", task });
  expect(paint.requests).toHaveLength(1);
  expect(await ask({ sessionKey: "other" })).toMatchObject({ status: "started" });
  await host.clock.advance(1);
  expect(await ask()).toMatchObject({ status: "started" });
});

test("MG-33 a request that failed may be repeated at once", async () => {
  const host = await toolHost([provider("image", "a", { work: fails("down") })]);
  await host.until((await host.use("image", {}, IN_MAIN)).taskId, DELIVERED);
  expect(await host.use("image", {}, IN_MAIN)).toMatchObject({ status: "started" });
});
