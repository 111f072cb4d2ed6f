import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { onTestFinished, type TestContext, vi } from "vitest";
import { tempDir } from "./files.js";
import { needProgram } from "./programs.js";

/** nginx on loopback, ending TLS with a throwaway certificate. It sends requests to each in turn. */
export async function startProxy(
  context: Pick<TestContext, "skip">,
  sites: { port: number; upstreams: number[] }[],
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

function configOf(sites: { port: number; upstreams: number[] }[]) {
  const servers = sites.map(
    ({ port, upstreams }) => `
      upstream to_${port} { ${upstreams.map((it) => `server 127.0.0.1:${it};`).join(" ")} }
      server {
        listen 127.0.0.1:${port} ssl;
        location / { proxy_pass http://to_${port}; }
      }`,
  );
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
      ssl_certificate cert.pem;
      ssl_certificate_key key.pem;
      map $http_upgrade $connection_upgrade { default upgrade; "" close; }
      proxy_http_version 1.1;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-Proto $scheme;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection $connection_upgrade;
      proxy_read_timeout 330s;
      client_max_body_size 0;
      proxy_buffering off;
      proxy_request_buffering off;
      ${servers.join("")}
    }`;
}
