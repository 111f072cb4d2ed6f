import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";

export const BIN = fileURLToPath(new URL("../packages/cli/bin/holdfast.js", import.meta.url));

/** Polls until `check` stops throwing. The limit guards against a hang, and measures nothing. */
export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 40_000, interval: 25 });
}

/** Starts a Node program with `dir` as its working directory and its throwaway HOME. */
export function startNode(dir: string, args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, args, {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, ...env },
  });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  return { child, output, ended };
}

/** Runs the built `holdfast` command to its end. */
export function holdfast(dir: string, ...args: string[]) {
  return startNode(dir, [BIN, ...args]).ended;
}

/** Starts `holdfast serve` on a free port. Unless it is stopped first, it must end with no hold. */
export function serve(dir: string, ...args: string[]) {
  return serveWith({}, dir, ...args);
}

/** `serve`, with more environment variables. */
export async function serveWith(env: Record<string, string>, dir: string, ...args: string[]) {
  const token = "test-token-0123456789";
  const serveArgs = [BIN, "serve", "--json", "--port", "0", ...args];
  const { child, output, ended } = startNode(dir, serveArgs, { ...env, HOLDFAST_TOKEN: token });
  await Promise.race([ended, eventually(() => expect(output.stdout).toMatch(/"url".*\n/))]);
  if (child.exitCode !== null) throw new Error(`holdfast serve ended: ${output.stderr}`);
  const { url } = JSON.parse(/^.*"url".*$/m.exec(output.stdout)![0]);

  async function request(method: string, params = {}) {
    const response = await fetch(`${url}/rpc/${method}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(params),
    });
    return JSON.parse(await response.text());
  }

  async function call(method: string, params = {}) {
    const { ok, payload, error } = await request(method, params);
    if (!ok) throw new Error(`${method} failed: ${error.message}`);
    return payload;
  }

  function stop(signal: NodeJS.Signals = "SIGTERM") {
    child.kill(signal);
    return ended;
  }

  onTestFinished(async () => {
    if (child.killed) return;
    const { code, stderr } = await stop();
    expect({ code, pending: stderr.match(/still pending.*/g) }).toEqual({ code: 0, pending: null });
  });

  return {
    dir,
    url,
    token,
    output,
    request,
    stop,
    call,
    /** Sends a chat message, and gives its run's outcome. */
    async chat(message: string, sessionKey = "main") {
      const params = { sessionKey, message, idempotencyKey: randomUUID() };
      const { runId } = await call("chat.send", params);
      return call("agent.wait", { runId });
    },
    /** Runs another `holdfast` command against this host. */
    run: (...words: string[]) => startNode(dir, [BIN, ...words], { HOLDFAST_TOKEN: token }).ended,
  };
}

/** The files of a plugin in `plugins/<id>`, whose `register(api)` has this body. */
export function pluginFiles(id: string, body: string, manifest = {}) {
  const fields = { id, entry: "index.ts", configSchema: { type: "object" }, ...manifest };
  return {
    [`plugins/${id}/holdfast.plugin.json`]: JSON.stringify(fields),
    [`plugins/${id}/index.ts`]: `export default function (api) {\n${body}\n}\n`,
  };
}

/** A config that loads every plugin in `plugins/`. */
export function configFile(entries = {}, otherKeys = {}) {
  const config = { ...otherKeys, plugins: { load: { paths: ["plugins"] }, entries } };
  return { "holdfast.config.json5": JSON.stringify(config) };
}
