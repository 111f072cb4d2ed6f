import { join } from "node:path";
import { expect, test } from "vitest";
import { manualClock } from "../../../test-support/clock.js";
import { tempDir } from "../../../test-support/files.js";
import { phonePhoto, picture, SAMPLES } from "../../../test-support/images.js";
import { fileHost, hostWithUploadSteps } from "./support.js";

const keyOf = ({ publicPath }) => decodeURIComponent(publicPath.replace("/api/files/public/", ""));

test("any name gives a safe key, which ends as the content is", async () => {
  const clock = manualClock();
  const { upload, download } = await fileHost({}, { clock });
  const day = new Date(clock.now()).toISOString().slice(0, 10).replaceAll("-", "/");
  const [png, text] = [await SAMPLES.png.make(), Buffer.from("text")];
  for (const [bytes, name, expected] of [
    [png, "My Holiday (1).JPG", "my-holiday-1-*.png"],
    [png, "Cafe\u0301 照片 हिन्दी.png", "café-照片-हिन्दी-*.png"],
    [png, "..\\..\\a?b#c:d%2F.png", "a-b-c-d-2f-*.png"],
    [png, "🙂", "*.png"],
    [png, `${"𠮷".repeat(60)}.png`, `${"𠮷".repeat(48)}-*.png`],
    [text, "notes.tar.MD", "notes-tar-*.md"],
    [text, "not-a-photo.jpg", "not-a-photo-*.bin"],
  ]) {
    const file = await upload(bytes, name);
    expect(keyOf(file).replace(/[0-9a-f]{24}/, "*")).toBe([day, expected].join("/"));
    expect(await download(file)).toEqual(bytes);
  }
});

test("with names alone, a name that is taken is refused and its file stays", async () => {
  const config = { prefix: "blog/images", naming: "name" };
  const { upload, post, download } = await fileHost({
    instances: { named: { type: "builtin.dated-path", config } },
    files: { pipeline: { path: "named" } },
  });
  const file = await upload("first", "A.txt");
  expect(keyOf(file)).toMatch(/^blog\/images\/\d{4}\/\d\d\/\d\d\/a\.txt$/);
  expect((await post("second", "a.txt")).status).toBe(409);
  expect(String(await download(file))).toBe("first");
});

test("IS-3 FP-29 uploads at once through every bundled step each keep their own picture", async () => {
  const steps = { "strip-exif": {}, resize: { height: 20 }, watermark: { text: "Mine" } };
  const { upload } = await hostWithUploadSteps({ ...steps, "shape-tags": {} });
  const widths = Array.from({ length: 12 }, (_, index) => 14 + index);
  const photos = await Promise.all(
    widths.map((width) => phonePhoto(1, { width: 2 * width, height: 40 })),
  );

  const files = await Promise.all(photos.map((photo) => upload(photo)));

  expect(files.map(({ metadata }) => metadata.width)).toEqual(widths);
  expect(files.map(({ tags }) => tags[0].name)).toEqual([
    ...Array(6).fill("portrait"),
    "square",
    ...Array(5).fill("landscape"),
  ]);
  expect(new Set(files.map(({ url }) => url)).size).toBe(widths.length);
});

test("the shape is the one shown, and an earlier step's tag stays", async () => {
  const type = "builtin.shape-tags:upload";
  const square = { width: 16, height: 16, fit: "cover" };
  const instances = {
    before: { type },
    crop: { type: "builtin.resize:upload", config: square },
    after: { type },
  };
  const pipeline = { upload: Object.keys(instances).map((instance) => ({ instance })) };
  const { upload } = await fileHost({ instances, files: { pipeline } });
  const { tags } = await upload(await phonePhoto(6));
  expect(tags.map(({ name }) => name).sort()).toEqual(["portrait", "square"]);
});

test("FP-10 a guest's image is stored without a tag", async () => {
  const { upload } = await hostWithUploadSteps({ "shape-tags": {} }, { guestUploads: true });
  const file = await upload(await picture().png().toBuffer(), "guest.png", {});
  expect(file).toMatchObject({ ownerId: null, tags: [] });
});

test.each(["plugins", "data/workspace/plugins"])(
  'a plugin of the user\'s in %s that is called "files" runs beside the bundled one',
  async (folder) => {
    const dir = tempDir({
      "plugins/.keep": "",
      [join(folder, "files/holdfast.plugin.json")]: '{ id: "files", configSchema: {} }',
      [join(folder, "files/index.js")]: `export default (api) =>
        api.registerGatewayMethod("mine.ping", ({ respond }) => respond(true, { pong: 1 }));`,
    });
    const config = { plugins: { entries: { files: { enabled: true } } } };
    const { call, stored } = await fileHost(config, {}, dir);
    expect(await call("mine.ping")).toEqual({ pong: 1 });
    expect(String(await stored("text"))).toBe("text");
  },
);
