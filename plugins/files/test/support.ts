import { join } from "node:path";
import { fileURLToPath } from "node:url";
import sharp from "sharp";
import { expect } from "vitest";
import { testHost } from "../../../packages/host/test/test-host.js";
import { tempDir } from "../../../test-support/files.js";

const BUNDLED = fileURLToPath(new URL("..", import.meta.url));

/** The real host with the bundled file plugins, and a client of its routes. */
export async function fileHost(config = {}, options = {}, dir = tempDir({ "plugins/.keep": "" })) {
  const host = await testHost(dir, { bundledPaths: [BUNDLED], config, ...options });
  const { url } = await host.serve({ port: 0 });
  const signedIn = { authorization: `Bearer ${host.token}` };

  async function call(method, params = {}) {
    const headers = { ...signedIn, "content-type": "application/json" };
    const body = JSON.stringify(params);
    const response = await fetch(`${url}/rpc/${method}`, { method: "POST", headers, body });
    const { payload, error } = await response.json();
    expect(error).toBeUndefined();
    return payload;
  }
  function post(bytes, name = "photo.jpg", headers = signedIn) {
    const body = new FormData();
    body.set("file", new Blob([bytes]), name);
    return fetch(`${url}/api/files`, { method: "POST", headers, body });
  }
  async function upload(...args) {
    const answer = await (await post(...args)).json();
    expect(answer.error).toBeUndefined();
    return answer;
  }
  async function download(file, query = "") {
    const response = await fetch(new URL(file.url + query, url));
    const bytes = Buffer.from(await response.arrayBuffer());
    expect(response.ok ? "" : bytes.toString()).toBe("");
    return bytes;
  }
  const stored = async (...args) => download(await upload(...args));
  return { host, url, call, post, upload, download, stored, dataDir: join(dir, "data") };
}

/** A host whose uploads pass through these steps, each a type and its config. */
export function hostWithUploadSteps(steps, files = {}) {
  const entries = Object.entries(steps);
  const instances = Object.fromEntries(
    entries.map(([name, config]) => [`my-${name}`, { type: `builtin.${name}:upload`, config }]),
  );
  const upload = entries.map(([name]) => ({ instance: `my-${name}` }));
  return fileHost({ instances, files: { pipeline: { upload }, ...files } });
}

/** As a viewer shows it: upright, in sRGB and on white. */
export function shown(bytes, page = 0) {
  return sharp(bytes, { page, autoOrient: true })
    .flatten({ background: "white" })
    .toColourspace("srgb")
    .raw()
    .toBuffer({ resolveWithObject: true });
}

/** The colour in the middle of each quarter, by rows. */
export async function quarters(bytes, page = 0) {
  const { data, info } = await shown(bytes, page);
  const middles = [0.25, 0.75].flatMap((y) => [0.25, 0.75].map((x) => [x, y]));
  return middles.map(([x, y]) => {
    const at = 3 * (Math.floor(y * info.height) * info.width + Math.floor(x * info.width));
    const [r, g, b] = data.subarray(at, at + 3);
    const most = Math.max(r, g, b);
    if (most - Math.min(r, g, b) < 45) return most > 128 ? "white" : "black";
    return ["red", "green", "blue"][[r, g, b].indexOf(most)];
  });
}

export async function sizeOf(bytes) {
  const { info } = await shown(bytes);
  return [info.width, info.height];
}

export const UPRIGHT = ["red", "green", "blue", "white"];
export const ORIENTATIONS = [1, 2, 3, 4, 5, 6, 7, 8];
export const NO_IMAGES = [Buffer.from("plain text"), Buffer.from([0, 1, 2, 255, 254])];
