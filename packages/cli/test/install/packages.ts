import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { create } from "tar";
import { onTestFinished } from "vitest";
import { tempDir } from "../../../../test-support/files.js";

type Files = Record<string, string>;

export function packageFiles(name: string, fields = {}, code = "exports.word = 'dep';"): Files {
  return {
    "package.json": JSON.stringify({ name, version: "1.0.0", ...fields }),
    "index.js": code,
  };
}

export function plugin(fields = {}, body = "", manifest = {}): Files {
  const configSchema = { type: "object" };
  return {
    ...packageFiles("notes-plugin", fields, `export default function (api) {\n${body}\n}`),
    "holdfast.plugin.json": JSON.stringify({ id: "notes", configSchema, ...manifest }),
  };
}

export function tarball(files: Files): string {
  const inside = Object.entries(files).map(([name, text]) => [`package/${name}`, text]);
  const cwd = tempDir(Object.fromEntries(inside));
  const file = join(cwd, "a plugin; $(x).tgz");
  create({ file, cwd, gzip: true, sync: true }, ["package"]);
  return file;
}

/** Its one commit is tagged `v1`. */
export function repository(files: Files): string {
  const cwd = tempDir(files);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
  for (const args of ["init -q", "add .", "commit -qm one", "tag v1"]) {
    execFileSync("git", [...identity, ...args.split(" ")], { cwd, stdio: "ignore" });
  }
  return `git+file://${cwd}`;
}

/** An npm registry on loopback. It never answers for the package `slow`. */
export async function registry(...packages: Files[]) {
  const requests: string[] = [];
  const routes = new Map<string, string | Buffer>();
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    const body = routes.get(url.split("?")[0]!);
    if (url !== "/slow") response.writeHead(body ? 200 : 404).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const files of packages) {
    const fields = JSON.parse(files["package.json"]!);
    const { name, version } = fields;
    const path = `/${name}-${version}.tgz`;
    const { versions = {} } = JSON.parse(String(routes.get(`/${name}`) ?? "{}"));
    const hasInstallScript = Boolean(fields.scripts);
    versions[version] = { ...fields, hasInstallScript, dist: { tarball: url + path } };
    routes.set(`/${name}`, JSON.stringify({ name, versions, "dist-tags": { latest: version } }));
    routes.set(path, readFileSync(tarball(files)));
  }
  // The directory is also the command's HOME, so this is the user's own npm config.
  const dir = tempDir({ ".npmrc": `registry=${url}\nfetch-retries=0\n` });
  return { url, requests, dir };
}
