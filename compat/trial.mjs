import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { modelStandIn } from "./stand-ins.mjs";

const BIN = fileURLToPath(new URL("../packages/cli/bin/holdfast.js", import.meta.url));
const LIMIT_MS = 180_000;

/** The `holdfast` command with one plugin, a throwaway HOME and a stand-in for the model. */
export async function trialOf({ id }, pluginDir) {
  const home = await mkdtemp(join(tmpdir(), "holdfast-compat-"));
  const model = await modelStandIn();
  const token = randomUUID();
  const env = { PATH: process.env.PATH, HOME: home, MEM0_TELEMETRY: "false" };
  const processes = [];

  function configure(config) {
    const entry = { enabled: true, config, hooks: { allowConversationAccess: true } };
    const whole = {
      gateway: { auth: { token } },
      plugins: { load: { paths: [pluginDir] }, entries: { [id]: entry } },
      models: { providers: { local: { baseUrl: model.url, models: [{ id: "stand-in" }] } } },
      agents: { defaults: { model: "local/stand-in" } },
    };
    return writeFile(join(home, "holdfast.config.json5"), JSON.stringify(whole));
  }

  function start(...args) {
    const options = { cwd: home, env, timeout: LIMIT_MS, killSignal: "SIGKILL" };
    const child = spawn(process.execPath, [BIN, ...args], options);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    }
    const ended = once(child, "close").then(([code]) => ({ code, ...output }));
    processes.push({ child, output, ended });
    return { child, output, ended };
  }

  async function run(...args) {
    const result = await start(...args).ended;
    if (result.code !== 0) {
      throw new Error(`holdfast ${args.join(" ")} exited with ${result.code}.`);
    }
    return result;
  }

  async function serve(config = {}) {
    await configure(config);
    const { child, output, ended } = start("serve", "--json", "--port", "0");
    const url = await new Promise((resolve, reject) => {
      child.stdout.on("data", () => {
        const line = /^(.*"url".*)\n/m.exec(output.stdout)?.[1];
        if (line) resolve(JSON.parse(line).url);
      });
      void ended.then(() => reject(new Error("holdfast serve ended.")));
    });
    return clientOf(url, token);
  }

  await configure({});
  return {
    run,
    serve,
    /** The text of the model's last request, in the messages with this role. */
    told: (role) => JSON.stringify(model.requests.at(-1).messages.filter((it) => it.role === role)),
    /** Those of a load that starts no service. */
    async diagnostics() {
      const { stdout } = await run("plugins", "inspect", pluginDir, "--json");
      return JSON.parse(stdout).diagnostics;
    },
    log: () => processes.map(({ output }) => output.stdout + output.stderr).join(""),
    async close() {
      for (const { child } of processes) child.kill();
      await Promise.all(processes.map(({ ended }) => ended));
      model.close();
      await rm(home, { recursive: true, force: true });
    },
  };
}

function clientOf(url, token) {
  async function call(method, params = {}) {
    const response = await fetch(`${url}/rpc/${method}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(params),
    });
    const { ok, payload, error } = await response.json();
    if (!ok) throw new Error(`${method} failed: ${error.message}`);
    return payload;
  }

  /** Gives the reply, as JSON text. */
  async function chat(message) {
    const sessionKey = "main";
    const { runId } = await call("chat.send", {
      sessionKey,
      message,
      idempotencyKey: randomUUID(),
    });
    await call("agent.wait", { runId });
    const { messages } = await call("chat.history", { sessionKey });
    return JSON.stringify(messages.at(-1));
  }

  return { call, chat };
}
