import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../../packages/cli/bin/holdfast.js", import.meta.url));
const REPORT_PEAK = new URL("report-peak.mjs", import.meta.url).href;

/** Runs a Node program that prints `{url}`, in a folder of its own. It also gives its peak memory. */
export async function withServer({ args, files = {}, env }, work) {
  const dir = mkdtempSync(join(tmpdir(), "holdfast-bench-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);
  const child = spawn(process.execPath, ["--import", REPORT_PEAK, ...args], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const nextLine = async () => JSON.parse((await lines.next()).value);
  try {
    const result = await work({ url: (await nextLine()).url, dir });
    child.kill("SIGTERM");
    return { result, peakBytes: (await nextLine()).peakBytes };
  } finally {
    child.kill("SIGTERM");
    await closed;
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Runs `holdfast serve`, and gives `work` a function that uploads to it. */
export function withHost(config, work) {
  const token = randomUUID();
  const program = {
    args: [BIN, "serve", "--json", "--port", "0"],
    files: { "holdfast.config.json5": JSON.stringify(config) },
    env: { HOLDFAST_TOKEN: token },
  };
  return withServer(program, ({ url, dir }) => work((bytes) => upload(url, token, bytes), dir));
}

async function upload(url, token, bytes) {
  const boundary = randomUUID();
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": `multipart/form-data; boundary=${boundary}`,
  };
  const sending = request(`${url}/api/files`, { method: "POST", headers });
  sending.write(`--${boundary}\r\n`);
  sending.write('content-disposition: form-data; name="file"; filename="photo.jpg"\r\n\r\n');
  sending.write(bytes);
  sending.end(`\r\n--${boundary}--\r\n`);
  const [response] = await once(sending, "response");
  const file = await json(response);
  assert.equal(response.statusCode, 201, file.error?.message);
  return file;
}
