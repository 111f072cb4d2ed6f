import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { connect } from "../bench/hosts/client.mjs";

const BIN = fileURLToPath(new URL("../packages/cli/bin/holdfast.js", import.meta.url));

/** One `holdfast serve`, with a disk of its own: its data directory, `HOME` and `TMPDIR`. */
export class Replica {
  /** While it is in rotation: `{url, request, ending}`. `ending` is the signal that it was sent. */
  life;
  #child;
  #settings;

  constructor(name, settings) {
    this.name = name;
    this.#settings = settings;
    this.home = join(settings.dir, name);
    this.dataDir = join(this.home, "data");
    this.tmpDir = join(this.home, "tmp");
    this.logFile = join(settings.dir, `${name}.log`);
    mkdirSync(this.tmpDir, { recursive: true });
  }

  async start() {
    const { configFile, token, secretKey, onCrash } = this.#settings;
    const args = ["serve", "--json", "--port", "0", "--config", configFile, "--data", this.dataDir];
    const log = openSync(this.logFile, "a");
    const child = spawn(process.execPath, ["--expose-gc", BIN, ...args], {
      cwd: this.home,
      env: {
        PATH: process.env.PATH,
        HOME: this.home,
        TMPDIR: this.tmpDir,
        HOLDFAST_SECRET_KEY: secretKey,
      },
      stdio: ["ignore", "pipe", log],
    });
    closeSync(log);
    this.#child = child;

    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const { value: line = "{}" } = await lines.next();
    const { url } = JSON.parse(line);
    if (!url) throw new Error(`${this.name} did not start: see its log.`);
    const { request } = await connect(new URL(url).port, token);
    const life = { name: this.name, url, request, ending: undefined };
    this.life = life;
    child.once("exit", (code, signal) => {
      if (life.ending) return;
      this.life = undefined;
      onCrash(`${this.name} ended by itself, with ${signal ?? code}.`);
    });
  }

  /** Takes it out of rotation, as a load balancer would, and gives its exit code. */
  async end(signal) {
    const child = this.#child;
    if (this.life) this.life.ending = signal;
    this.life = undefined;
    if (!child || child.exitCode !== null || child.signalCode !== null) return child?.exitCode;
    child.kill(signal);
    const [code] = await once(child, "exit");
    return code;
  }
}
