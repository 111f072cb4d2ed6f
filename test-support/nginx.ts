import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { onTestFinished, type TestContext, vi } from "vitest";
import { tempDir } from "./files.js";
import { blocksOf } from "./page-reader.js";
import { needProgram } from "./programs.js";

interface Site {
  port: number;
  upstreams: number[];
}

/** nginx on loopback, ending TLS with a throwaway certificate. It sends requests to each in turn. */
export async function startProxy(
  context: Pick<TestContext, "skip">,
  sites: [gateway: Site, widgets: Site],
) {
  const nginx = needProgram(context, "nginx");
  const openssl = needProgram(context, "openssl");
  const dir = tempDir({ "nginx.conf": configOf(sites) });
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem";
  execFileSync(openssl, request.split(" "), { cwd: dir, stdio: "ignore" });

  const child = spawn(nginx, ["-p", dir, "-e", "stderr", "-c", "nginx.conf"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  const ended = once(child, "close");
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  for (const { port } of sites) await vi.waitFor(() => knock(port), { timeout: 20_000 });
  return { accessLog: join(dir, "access.log") };
}

async function knock(port: number) {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect");
  socket.destroy();
}

/** The manual's config, with these ports and the files of the test's folder. */
function configOf([gateway, widgets]: Site[]) {
  const servers = ({ upstreams }: Site) =>
    upstreams.map((it) => `server 127.0.0.1:${it};`).join("");
  const documented = blocksOf("docs/operations.md")
    .find(({ info }) => info === "nginx")!
    .code.replace(/(?<=upstream holdfast {).*(?=})/, servers(gateway))
    .replace(/(?<=upstream holdfast_widgets {).*(?=})/, servers(widgets))
    .replace("listen 443", `listen 127.0.0.1:${gateway.port}`)
    .replace("listen 8443", `listen 127.0.0.1:${widgets.port}`)
    .replace("access_log off;", "")
    .replaceAll("/etc/holdfast/", "");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  return `
    daemon off;
    master_process off;
    pid nginx.pid;
    events {}
    http {
      ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
      log_format brief "$upstream_addr $status $uri";
      access_log access.log brief;
      ${documented}
    }`;
}
