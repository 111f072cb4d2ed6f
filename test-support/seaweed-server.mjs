// Plain JavaScript, because the soak starts the same server.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsClient } from "aws4fetch";

export const INSTALL_SEAWEED =
  "micromamba create -y -p DIR -c conda-forge seaweedfs, and add DIR/bin to the PATH";

const SERVICES = ["master", "volume", "filer", "s3"];
const START_MS = 120_000;

/** The path of the program `weed`, or undefined. */
export function findSeaweed() {
  const dirs = (process.env.PATH ?? "").split(delimiter);
  return dirs.map((dir) => join(dir, "weed")).find((path) => existsSync(path));
}

/**
 * A real, throwaway SeaweedFS on loopback, with one bucket. Every S3 request needs its key. It
 * answers after 3 s, but stalls writes for its first 15; `awaitWrites: false` does not wait for that.
 */
export async function launchSeaweed(weed, { parentDir = tmpdir(), awaitWrites = true } = {}) {
  const dir = mkdtempSync(join(parentDir, "holdfast-seaweed-"));
  const accessKeyId = `test${randomBytes(8).toString("hex")}`;
  const secretAccessKey = randomBytes(20).toString("hex");
  const credentials = [{ accessKey: accessKeyId, secretKey: secretAccessKey }];
  const identity = { name: "test", credentials, actions: ["Admin", "Read", "Write", "List"] };
  writeFileSync(join(dir, "s3.json"), JSON.stringify({ identities: [identity] }));

  const ports = await unusedPorts(
    SERVICES.flatMap((name) => [`${name}.port`, `${name}.port.grpc`]),
  );
  const flags = Object.entries({
    ...ports,
    dir,
    ip: "127.0.0.1",
    "ip.bind": "127.0.0.1",
    "master.telemetry": false,
    "master.peers": "none",
    "master.volumeSizeLimitMB": 256,
    "volume.max": 64,
    "volume.minFreeSpace": "0",
    "filer.localSocket": join(dir, "filer.sock"),
    s3: true,
    "s3.config": join(dir, "s3.json"),
    "s3.iam": false,
    "s3.localSocket": join(dir, "s3.sock"),
    "s3.port.iceberg": 0,
  }).map(([name, value]) => `-${name}=${value}`);

  const endpoint = `http://127.0.0.1:${ports["s3.port"]}`;
  const bucket = "holdfast";
  const client = new AwsClient({ accessKeyId, secretAccessKey, service: "s3", retries: 0 });
  const request = (path, init) => client.fetch(`${endpoint}${path}`, init);
  let log = "";
  let server;
  let prefixes = 0;
  const endWithThisProcess = () => server.kill("SIGKILL");
  const hasEnded = () => server.exitCode !== null || server.signalCode !== null;

  async function isReady() {
    const signal = AbortSignal.timeout(30_000);
    const write = [`/${bucket}/ready`, { method: "PUT", body: "ready" }];
    // The stall begins only once a first write has made a volume.
    const writes = [write, write, [`/${bucket}/ready`, { method: "DELETE" }]];
    const steps = [[`/${bucket}`, { method: "PUT" }], ...(awaitWrites ? writes : [])];
    for (const [path, init] of steps) {
      const response = await request(path, { ...init, signal });
      await response.arrayBuffer();
      if (!response.ok && response.status !== 409) return false;
    }
    return true;
  }

  async function start() {
    // HOME, so that it reads no config of this machine's; and one volume at a time, not seven.
    const env = { HOME: dir, WEED_MASTER_VOLUME_GROWTH_COPY_1: "1" };
    const options = { cwd: dir, env, stdio: ["ignore", "ignore", "pipe"] };
    server = spawn(weed, ["-logtostderr", "server", ...flags], options);
    server.stderr.setEncoding("utf8").on("data", (text) => (log = (log + text).slice(-20_000)));
    process.once("exit", endWithThisProcess);
    const deadline = Date.now() + START_MS;
    while (!(await isReady().catch(() => false))) {
      if (hasEnded() || Date.now() > deadline) {
        await stop();
        throw new Error(`weed did not start: ${log}`);
      }
      await sleep(100);
    }
  }

  async function halt() {
    process.off("exit", endWithThisProcess);
    if (hasEnded()) return;
    server.kill("SIGKILL");
    await once(server, "exit");
    // It offers no flag that moves these.
    for (const name of SERVICES) {
      rmSync(`/tmp/seaweedfs-${name}-grpc-${ports[`${name}.port.grpc`]}.sock`, { force: true });
    }
  }

  async function stop() {
    await halt();
    rmSync(dir, { recursive: true, force: true });
  }

  await start();
  return {
    endpoint,
    bucket,
    ports: Object.values(ports),
    pid: () => server.pid,
    /** A value for `storage.s3`. Each has a prefix of its own, so it starts empty. */
    config: () => ({ endpoint, bucket, prefix: `t${++prefixes}`, accessKeyId, secretAccessKey }),
    /** A signed request, such as `request("/holdfast?list-type=2")`. */
    request,
    log: () => log,
    /** Kills the server, until `restart`. */
    halt,
    async restart() {
      await halt();
      await start();
    },
    stop,
  };
}

/** All are held until the last is chosen, so that no two are the same. */
async function unusedPorts(names) {
  const probes = names.map(() => createServer().listen(0, "127.0.0.1"));
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const ports = names.map((name, index) => [name, probes[index].address().port]);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return Object.fromEntries(ports);
}
