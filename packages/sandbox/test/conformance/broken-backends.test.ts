import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { openSqliteStore } from "@holdfast/store";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { needProgram } from "../../../../test-support/programs.js";
import {
  createRemoteShellSandboxBackend,
  createRemoteShellSandboxSession,
} from "../../src/backend-kit.js";
import { checks } from "../../src/conformance/checks.js";
import { HOST_ONLY_VARIABLE, runCheck } from "../../src/conformance/trial.js";
import type { SandboxBackendHandle, SandboxExecParams } from "../../src/plugin.js";

type Fault = (handle: SandboxBackendHandle, root: string) => object | Promise<object>;

const execWith =
  (change: (params: SandboxExecParams) => Partial<SandboxExecParams>): Fault =>
  (handle) => ({
    buildExecSpec: (params) => handle.buildExecSpec({ ...params, ...change(params) }),
  });

const bridgeWith =
  (change: (workdir: string) => object, context = {}): Fault =>
  (handle) => ({
    createFsBridge: ({ sandbox }) => ({
      ...handle.createFsBridge!({ sandbox: { ...sandbox, ...context } }),
      ...change(handle.workdir),
    }),
  });

const showsValues: Fault = (handle) => ({
  async buildExecSpec(params) {
    const spec = await handle.buildExecSpec(params);
    return { ...spec, argv: ["env", `PLAIN=${params.env.PLAIN}`, ...spec.argv] };
  },
});

const claimsToStop: Fault = () => ({
  prepareProcessCleanup: (env) => ({ env, terminate: async () => {}, interrupt: async () => true }),
});

const FAULTS: [check: string, complaint: string, fault: Fault][] = [
  [
    "exit codes",
    "the exit code",
    execWith(({ command }) => ({ command: `(${command}) || exit 1` })),
  ],
  [
    "byte for byte",
    "stdout is what stdin was",
    execWith(({ command }) => ({ command: `(${command}) | tr -d '\\r'` })),
  ],
  [
    "odd arguments",
    "a script's arguments",
    (handle) => ({
      runShellCommand: (params) =>
        handle.runShellCommand({ ...params, args: params.args.filter(Boolean) }),
    }),
  ],
  [
    "environment values as they are",
    "the values",
    execWith(({ env }) => ({ env: { ...env, VALUE_2: env.VALUE_2.trimEnd() } })),
  ],
  [
    "the host's variables",
    "leaked",
    execWith(({ env }) => ({ env: { ...env, [HOST_ONLY_VARIABLE]: "1" } })),
  ],
  ["any process's arguments", "the transport's arguments", showsValues],
  ["its workdir", "the directory asked for", execWith(() => ({ workdir: undefined }))],
  ["keeps files", "cat all", execWith(({ command }) => ({ command: `rm -f all; ${command}` }))],
  [
    "shares its files",
    "the bridge reads what a command wrote",
    bridgeWith((workdir) => ({
      readFile: async ({ filePath }) =>
        Buffer.from(await readFile(join(workdir, filePath), "utf8")),
    })),
  ],
  [
    "out of the workspace",
    "reading runtime/secret",
    bridgeWith((workdir) => ({ readFile: ({ filePath }) => readFile(join(workdir, filePath)) })),
  ],
  [
    "out of the workspace",
    "writing runtime/new",
    bridgeWith((workdir) => ({
      writeFile: ({ filePath, data }) => writeFile(join(workdir, filePath), data),
    })),
  ],
  ["read-only workspace", "writing", bridgeWith(() => ({}), { workspaceAccess: "rw" })],
  ["on an abort", "a descendant is still writing", claimsToStop],
  ["on a timeout", "a descendant is still writing", claimsToStop],
  [
    "after a restart",
    "cat file",
    (_handle, root) => rm(root, { recursive: true, force: true }).then(() => ({})),
  ],
  // The manager below removes nothing.
  ["removes a runtime", "the new runtime", () => ({})],
];

/** Its runtime is a directory, and its transport this machine's shell. */
function backendWith(fault: Fault, root: string) {
  const createSession = async () =>
    createRemoteShellSandboxSession({
      buildCommand: ({ remoteCommand }) => ({
        argv: ["/bin/sh", "-c", remoteCommand],
        env: { PATH: process.env.PATH },
      }),
    });
  return {
    async factory(params) {
      const handle = await createRemoteShellSandboxBackend(params, { createSession });
      return { ...handle, ...(await fault(handle, root)) };
    },
    manager: {
      describeRuntime: async () => ({ running: true, configLabelMatch: true }),
      removeRuntime: async () => {},
    },
  };
}

const titleWith = (words: string) => Object.keys(checks).find((title) => title.includes(words))!;

test("every check has a broken backend to catch", () => {
  expect(new Set(FAULTS.map(([words]) => titleWith(words)))).toEqual(new Set(Object.keys(checks)));
});

test.for(FAULTS)(
  'the check of "%s" complains of %s',
  async ([words, complaint, fault], context) => {
    needProgram(context, "python3");
    const workspaceRoot = join(tempDir(), "root");
    const outcome = runCheck(checks[titleWith(words)], {
      id: "broken",
      registration: backendWith(fault, workspaceRoot),
      settings: { ssh: { workspaceRoot } },
      store: await openSqliteStore({ file: ":memory:" }),
    });
    await expect(outcome).rejects.toThrow(complaint);
  },
);
