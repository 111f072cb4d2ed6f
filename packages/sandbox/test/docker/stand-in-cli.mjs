// Plays the `docker` or `podman` client. It accepts only documented flags, and a container is a
// real bubblewrap process with the mounts that were asked for, which `exec` enters with nsenter.
// Users and resource limits are checked and recorded, not enforced.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { parseArgs } from "node:util";

const [engine, root, ...argv] = process.argv.slice(2);
const podman = engine === "podman";
const readJson = (...path) => JSON.parse(fs.readFileSync(join(root, ...path), "utf8"));
const machine = readJson("machine.json");
const IMAGE_ENV = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin", HOME: "/" };

const flag = { type: "boolean" };
const text = (pattern, short) => ({ type: "string", pattern, ...(short && { short }) });
const list = (pattern) => ({ ...text(pattern), multiple: true });
const SIZE = /^(-1|\d+(\.\d+)?[bkmg]?)$/i;

const CREATE_FLAGS = {
  name: text(/^[a-zA-Z0-9][\w.-]+$/),
  label: list(/^[\w.-]+=/),
  init: flag,
  "read-only": flag,
  "security-opt": list(/^(no-new-privileges|(seccomp|apparmor)=.+)$/),
  "cap-drop": list(/^[A-Z_]+$/),
  network: text(/^[\w.-]+$/),
  tmpfs: list(/^\//),
  mount: list(/^type=bind,/),
  volume: list(/^\/[^:]*:\/[^:]*(:[a-zZ,]+)?$/),
  workdir: text(/^\//),
  entrypoint: text(/./),
  user: text(/^[\w-]+(:[\w-]+)?$/),
  "pids-limit": text(/^-?\d+$/),
  memory: text(SIZE),
  "memory-swap": text(SIZE),
  cpus: text(/^\d+(\.\d+)?$/),
  gpus: text(/./),
  ulimit: list(/^[a-z]+=-?\d+(:-?\d+)?$/),
  dns: list(/^[\da-f.:]+$/),
  "add-host": list(/^[\w.-]+:.+/),
  ...(podman && { userns: text(/^keep-id(:uid=\d+,gid=\d+)?$/), "http-proxy": text(/^false$/) }),
};
const EXEC_FLAGS = {
  interactive: { ...flag, short: "i" },
  tty: { ...flag, short: "t" },
  workdir: text(/^\//, "w"),
  "env-file": text(/./),
  "detach-keys": text(/^$/),
};

function fail(message) {
  console.error(podman ? `Error: ${message}` : `Error response from daemon: ${message}`);
  process.exit(podman ? 125 : 1);
}

/** As in the real clients, flags end at the first word that is not one. */
function parse(args, options) {
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const end = tokens.find(({ kind }) => kind === "positional")?.index ?? args.length;
  // They also take a value that starts with a dash, which Node does only after "=".
  const flags = tokens
    .filter(({ index }) => index < end)
    .map(({ name, value }) => (value === undefined ? `--${name}` : `--${name}=${value}`));
  const { values } = parseArgs({ args: flags, options });
  for (const [name, value] of Object.entries(values)) {
    const { pattern } = options[name];
    const bad = pattern && [value].flat().find((one) => !pattern.test(one));
    if (bad !== undefined) fail(`invalid argument "${bad}" for --${name}`);
  }
  return [values, ...args.slice(end)];
}

const containers = () =>
  fs.readdirSync(join(root, "containers")).map((f) => readJson("containers", f));
const lookUp = (key) => containers().find(({ id, name }) => key === id || key === name);
const find = (key) => lookUp(key) ?? fail(`${podman ? "no" : "No"} such container: ${key}`);

function save(container) {
  const draft = join(root, `${process.pid}.draft`);
  fs.writeFileSync(draft, JSON.stringify(container));
  fs.renameSync(draft, join(root, "containers", container.id));
}

function isAlive(pid) {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

async function stop(container) {
  if (isAlive(container.pid)) process.kill(container.pid, "SIGKILL");
  while (isAlive(container.pid)) await new Promise((done) => setTimeout(done, 5));
  save({ ...container, pid: undefined });
}

function mountsOf({ mount = [], volume = [], tmpfs = [] }) {
  const bind = (source, target, readOnly) => {
    if (!fs.existsSync(source)) fail(`bind source path does not exist: ${source}`);
    return [readOnly ? "--ro-bind" : "--bind", source, target];
  };
  const fromCsv = (line) => {
    const cells = line.match(/"(?:[^"]|"")*"|[^,]+/g).map((cell) => {
      const plain = cell.startsWith('"') ? cell.slice(1, -1).replaceAll('""', '"') : cell;
      return /^(type|source|target|readonly)(?:=(.*))?$/s.exec(plain) ?? fail(`bad field ${cell}`);
    });
    const fields = Object.fromEntries(cells.map(([, key, value]) => [key, value ?? "true"]));
    return bind(fields.source, fields.target, fields.readonly === "true");
  };
  return [
    ...tmpfs.map((path) => ["--tmpfs", path.split(":")[0]]),
    ...mount.map(fromCsv),
    ...volume.map((one) => one.split(":")).map(([a, b, mode]) => bind(a, b, mode?.includes("ro"))),
  ].toSorted((a, b) => a.at(-1).length - b.at(-1).length);
}

function readEnvFile(file) {
  const lines = fs.readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean);
  return Object.fromEntries(
    lines.map((line) => {
      if (Buffer.byteLength(line) >= 65_536) fail("bufio.Scanner: token too long");
      return (/^([^\s=]+)=(.*)$/s.exec(line) ?? fail("invalid env file")).slice(1);
    }),
  );
}

const commands = {
  info(args) {
    parse(args, { format: text(podman ? /^json$/ : /^\{\{json \.\}\}$/) });
    const { rootless = false } = machine;
    const SecurityOptions = [
      "name=seccomp,profile=builtin",
      ...(rootless ? ["name=rootless"] : []),
    ];
    const host = { serviceIsRemote: false, security: { rootless } };
    console.log(JSON.stringify(podman ? { host } : { SecurityOptions }));
  },
  "image inspect"(args) {
    const [, image] = parse(args, {});
    if (!machine.images.includes(image)) fail(`No such image: ${image}`);
  },
  pull(args) {
    const [, image] = parse(args, { quiet: flag });
    if (!machine.registry?.includes(image)) fail(`pull access denied for ${image}`);
    const images = [...machine.images, image];
    fs.writeFileSync(join(root, "machine.json"), JSON.stringify({ ...machine, images }));
  },
  create(args) {
    const [flags, image, ...command] = parse(args, CREATE_FLAGS);
    if (!machine.images.includes(image)) fail(`No such image: ${image}`);
    if (lookUp(flags.name)) fail(`the container name "${flags.name}" is already in use`);
    if (flags.userns && !machine.rootless) fail("keep-id is only supported in rootless mode");
    const targets = mountsOf(flags).map((mount) => mount.at(-1));
    if (podman && flags.init && targets.includes("/run")) fail("/run/podman-init is covered");
    const id = randomBytes(32).toString("hex");
    save({ id, name: flags.name, image, flags, command: [flags.entrypoint ?? [], command].flat() });
    console.log(id);
  },
  async start(args) {
    const container = find(parse(args, {})[1]);
    if (isAlive(container.pid)) return;
    const { flags, command } = container;
    const system = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives"];
    const options = [
      ["--unshare-user", "--uid", "0", "--gid", "0", "--unshare-pid", "--unshare-net"],
      system.flatMap((path) => ["--ro-bind-try", path, path]),
      ["--ro-bind", join(root, "profile"), "/etc/profile", "--proc", "/proc", "--dev", "/dev"],
      ...mountsOf(flags),
      flags["read-only"] ? ["--remount-ro", "/"] : [],
      ["--info-fd", "3", "/bin/sh", "-c", 'echo; exec "$@"', "sh"],
    ].flat();
    const stdio = ["ignore", "pipe", "ignore", "pipe"];
    const child = spawn(machine.bwrap, [...options, ...command], {
      env: IMAGE_ENV,
      stdio,
      detached: true,
    });
    child.on("exit", () => fail("the container ended as it started"));
    const [info] = await Promise.all([child.stdio[3].toArray(), once(child.stdout, "data")]);
    save({ ...container, pid: JSON.parse(info.join(""))["child-pid"] });
    process.exit(0);
  },
  stop: (args) => stop(find(parse(args, {})[1])),
  "container inspect"(args) {
    const { id, image, flags, pid } = find(parse(args, {})[1]);
    const Labels = Object.fromEntries(flags.label.map((label) => label.split(/=(.*)/s, 2)));
    const execs = fs.readdirSync(join(root, "execs")).map((name) => name.split("-"));
    const ExecIDs = execs.filter(([of, by]) => of === id && isAlive(by)).map(([, by]) => by);
    // Podman reports an image under its full name.
    const Image = podman ? `docker.io/library/${image}` : image;
    const State = { Running: isAlive(pid) };
    console.log(JSON.stringify([{ Id: id, State, Config: { Image, Labels }, ExecIDs }]));
  },
  rename(args) {
    const [, key, name] = parse(args, {});
    if (lookUp(name)) fail(`the container name "${name}" is already in use`);
    save({ ...find(key), name });
  },
  async rm(args) {
    const options = { force: flag, volumes: flag, ...(podman && { time: text(/^\d+$/) }) };
    const [{ force }, key] = parse(args, options);
    const container = find(key);
    if (isAlive(container.pid) && !force) fail("cannot remove a running container");
    await stop(container);
    fs.rmSync(join(root, "containers", container.id));
  },
  exec(args) {
    const [flags, key, ...command] = parse(args, EXEC_FLAGS);
    const { id, pid, flags: created } = find(key);
    if (!isAlive(pid)) fail(`container ${id} is not running`);
    if (flags.tty && !isatty(0)) fail("the input device is not a TTY");
    if (podman && flags["detach-keys"] !== "") fail("ctrl-p ctrl-q in the input would detach");
    const enter = [
      ["-t", pid, "-U", "-m", "-p", "-n", "--preserve-credentials", "--no-fork"],
      // A shell does the fork, since nsenter would stop itself for good if its child were frozen.
      ["/bin/sh", "-c", '"$@"; exit $?', "sh"],
      ["/usr/bin/setpriv", "--bounding-set=-all", "--no-new-privs"],
      ["/usr/bin/env", "-C", flags.workdir ?? created.workdir],
    ].flat();
    const child = spawn(machine.nsenter, [...enter, ...command], {
      env: { ...IMAGE_ENV, ...(flags["env-file"] && readEnvFile(flags["env-file"])) },
      stdio: [flags.interactive ? "inherit" : "ignore", "inherit", "inherit"],
      // As with a real engine, ending the client does not end the command.
      detached: true,
    });
    fs.writeFileSync(join(root, "execs", `${id}-${child.pid}`), "");
    child.on("exit", (code) => process.exit(code ?? 137));
  },
};

fs.appendFileSync(join(root, "calls"), `${JSON.stringify(argv)}\n`);
if (machine.down) {
  console.error(
    podman
      ? "Cannot connect to Podman. Please verify your connection to the Linux system"
      : "Cannot connect to the Docker daemon at unix:///stand-in.sock. Is the docker daemon running?",
  );
  process.exit(podman ? 125 : 1);
}
const words = argv[0] in commands ? 1 : 2;
const command = commands[argv.slice(0, words).join(" ")] ?? fail(`unknown command ${argv[0]}`);
await command(argv.slice(words));
