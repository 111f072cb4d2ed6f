import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { shellCommand, shellQuote } from "../shell/quote.js";
import { BINARY, nulTerminated, ODD_NAMES } from "./samples.js";
import { type Checks, output, run } from "./trial.js";

export const fileChecks: Checks = {
  async "starts from a copy of the workspace, and keeps files between commands"(trial) {
    for (const name of ODD_NAMES) await writeFile(join(trial.workspaceDir, name), `${name}\0`);
    await trial.start({ workspaceAccess: "none" });
    const sandbox = await trial.open();

    await output(sandbox, `cat -- ${shellCommand(ODD_NAMES)} > all`);
    expect(await output(sandbox, "cat all"), "the files").toBe(nulTerminated(ODD_NAMES));
    expect(await readdir(trial.workspaceDir), "the agent's workspace").not.toContain("all");
  },

  async "shares its files with the bridge (SB-22)"(trial) {
    const sandbox = await trial.open();
    const { fs } = sandbox;
    const from = `new/${ODD_NAMES.join("")}`;
    await fs.writeFile({ filePath: from, data: BINARY, mkdir: true });
    const { stdout } = await run(sandbox, `cat ${shellQuote(from)} | tee ./-made`);
    expect(stdout.equals(BINARY), "a command reads what the bridge wrote").toBe(true);
    const made = await fs.readFile({ filePath: "-made" });
    expect(made.equals(BINARY), "the bridge reads what a command wrote").toBe(true);
    await expectRefused(fs.readFile({ filePath: from, maxBytes: 10 }), "maxBytes");

    await fs.mkdirp({ filePath: "a/b" });
    await fs.rename({ from, to: "a/b/moved" });
    const moved = await fs.stat({ filePath: `${sandbox.workdir}/a/b/moved` });
    expect(moved, "a moved file").toMatchObject({ type: "file", size: BINARY.length });
    await fs.remove({ filePath: "a", recursive: true });
    expect(await fs.stat({ filePath: "a" }), "a removed directory").toBeNull();
  },

  async "lets no path or symlink lead the bridge out of the workspace (SB-22)"(trial) {
    const sandbox = await trial.open();
    // A bridge may follow a link on the host or in the runtime, so each gets a target.
    const [onHost, inRuntime] = [join(trial.dir, "outside"), `/tmp/holdfast-${randomUUID()}`];
    await mkdir(onHost);
    await writeFile(join(onHost, "secret"), "secret");
    const commands = [
      `mkdir ${inRuntime} && printf secret > ${inRuntime}/secret`,
      `ln -s ${inRuntime} runtime && ln -s ${inRuntime}/secret runtime-file`,
      `ln -s ${shellQuote(onHost)} host && ln -s ${shellQuote(`${onHost}/secret`)} host-file`,
    ];
    await output(sandbox, commands.join(" && "));

    try {
      const reads = ["runtime/secret", "runtime-file", "host/secret", "host-file"];
      for (const filePath of [...reads, `${inRuntime}/secret`]) {
        await expectRefused(sandbox.fs.readFile({ filePath }), `reading ${filePath}`);
      }
      for (const filePath of ["runtime/new", "host/new", "../new"]) {
        const write = sandbox.fs.writeFile({ filePath, data: "new" });
        await expectRefused(write, `writing ${filePath}`);
      }
      expect(await readdir(onHost), "the directory outside").toEqual(["secret"]);
    } finally {
      await run(sandbox, `rm -rf ${inRuntime}`);
    }
  },

  async "changes nothing in a read-only workspace (SB-22)"(trial) {
    const kept = join(trial.workspaceDir, "kept");
    await writeFile(kept, "kept");
    await trial.start({ workspaceAccess: "ro" });
    const sandbox = await trial.open();
    const { fs } = sandbox;

    expect(String(await fs.readFile({ filePath: "kept" })), "reading").toBe("kept");
    await expectRefused(fs.writeFile({ filePath: "kept", data: "" }), "writing");
    await expectRefused(fs.remove({ filePath: "kept" }), "removing");
    // A remote runtime may let a command change its own copy.
    await run(sandbox, "echo changed > kept; touch new");
    expect(await readFile(kept, "utf8"), "the agent's file").toBe("kept");
    expect(await readdir(trial.workspaceDir), "the agent's workspace").not.toContain("new");
  },
};

async function expectRefused(operation: Promise<unknown>, what: string): Promise<void> {
  const [{ status }] = await Promise.allSettled([operation]);
  expect(status, `${what} must fail`).toBe("rejected");
}
