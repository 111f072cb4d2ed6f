import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, type TestContext } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { needProgram } from "../../../../test-support/programs.js";

const CLI = join(import.meta.dirname, "stand-in-cli.mjs");

export type Engine = "docker" | "podman";

/** A stand-in engine. It is alone on the `PATH` of `env`, so that a real one is never reached. */
export function standInEngine(context: Pick<TestContext, "skip">, engine: Engine, facts = {}) {
  const bwrap = needProgram(context, "bwrap", "bubblewrap");
  const nsenter = needProgram(context, "nsenter", "util-linux");
  // Like Debian's, this profile replaces PATH.
  const root = tempDir({ calls: "", profile: "export PATH=/usr/bin:/bin\n" });
  for (const dir of ["bin", "containers", "execs", "home"]) mkdirSync(join(root, dir));
  const program = join(root, "bin", engine);
  writeFileSync(program, `#!/bin/sh\nexec '${process.execPath}' '${CLI}' ${engine} '${root}' "$@"`);
  chmodSync(program, 0o755);

  const set = (changes: object) => {
    const machine = { bwrap, nsenter, images: ["debian:stable-slim"], ...facts, ...changes };
    writeFileSync(join(root, "machine.json"), JSON.stringify(machine));
  };
  const cli = (...args: string[]) => execFileSync(program, args, { encoding: "utf8" });
  const containers = () =>
    readdirSync(join(root, "containers")).map((id) =>
      JSON.parse(readFileSync(join(root, "containers", id), "utf8")),
    );
  const calls = (): string[][] =>
    readFileSync(join(root, "calls"), "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));

  set({});
  onTestFinished(() => {
    set({});
    for (const { id } of containers()) cli("rm", "--force", id);
  });
  const env = { PATH: join(root, "bin"), HOME: join(root, "home") };
  return { env, set, cli, containers, calls };
}
