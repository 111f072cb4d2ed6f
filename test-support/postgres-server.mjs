// Plain JavaScript, because the benchmark starts the same server.
import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";
const QUICK_SETTINGS = {
  fsync: "off",
  full_page_writes: "off",
  wal_level: "minimal",
  max_wal_senders: "0",
  autovacuum: "off",
  jit: "off",
  shared_buffers: "32MB",
};

/** The directory of the server's programs, which Debian keeps off the PATH; or undefined. */
export function findPostgres() {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const initdb = [
    ...(process.env.PATH ?? "").split(delimiter),
    ...versions.toSorted((a, b) => b - a).map((version) => join(DEBIAN_VERSIONS, version, "bin")),
  ]
    .map((dir) => join(dir, "initdb"))
    .find((path) => existsSync(path));
  return initdb && dirname(realpathSync(initdb));
}

/** A real, throwaway PostgreSQL server on loopback. Every login needs its password. */
export async function launchPostgres(bin, { settings = {}, parentDir = tmpdir() } = {}) {
  const dir = mkdtempSync(join(parentDir, "holdfast-postgres-"));
  const dataDir = join(dir, "data");
  const account = serverAccount();
  const asServer = { ...account, cwd: dir, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  if (account) chownSync(dir, account.uid, account.gid);

  const password = randomBytes(12).toString("hex");
  writeFileSync(join(dir, "password"), password, { mode: 0o644 });
  const initdb = ["-D", dataDir, "-U", "postgres", "-A", "scram-sha-256", "--pwfile=password"];
  const quickly = ["-E", "UTF8", "--no-locale", "--no-sync", "--wal-segsize=1"];
  await promisify(execFile)(join(bin, "initdb"), [...initdb, ...quickly], asServer);

  const port = await unusedPort();
  const args = Object.entries({
    ...QUICK_SETTINGS,
    max_wal_size: "1GB",
    ...settings,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    port,
  }).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  let log = "";
  let server;
  const endWithThisProcess = () => server.kill("SIGQUIT");

  async function start() {
    const stdio = ["ignore", "ignore", "pipe"];
    server = spawn(join(bin, "postgres"), ["-D", dataDir, ...args], { ...asServer, stdio });
    process.once("exit", endWithThisProcess);
    const from = log.length;
    await new Promise((ready, failed) => {
      server.stderr.setEncoding("utf8").on("data", (text) => {
        log += text;
        if (log.includes("ready to accept connections", from)) ready();
      });
      server.on("error", failed).on("exit", () => failed(new Error(`postgres ended: ${log}`)));
    });
  }

  async function halt({ crash = false } = {}) {
    process.off("exit", endWithThisProcess);
    if (server.exitCode !== null || server.signalCode !== null) return;
    server.kill(crash ? "SIGQUIT" : "SIGINT");
    await once(server, "exit");
    server.stderr.destroy();
  }

  function url(database = "postgres", login = { user: "postgres", password }) {
    const parts = [login.user, login.password, database].map(encodeURIComponent);
    return `postgres://${parts[0]}:${parts[1]}@127.0.0.1:${port}/${parts[2]}`;
  }

  await start();
  return {
    port,
    bin,
    dataDir,
    /** The superuser's. */
    password,
    /** A connection URL, by default the superuser's. */
    url,
    log: () => log,
    /** Ends the server and its connections, until `restart`. `crash` skips the checkpoint. */
    halt,
    async restart(options = {}) {
      await halt(options);
      await start();
    },
    async stop() {
      await halt({ crash: true });
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** PostgreSQL refuses to run as root. */
function serverAccount() {
  if (userInfo().uid !== 0) return undefined;
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

async function unusedPort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}
