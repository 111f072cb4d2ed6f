import { beforeEach, expect, test } from "vitest";
import { needProgram } from "../../../../test-support/programs.js";
import type { SandboxTerminal } from "../../src/types/service.js";
import { PATIENTLY, sleepers } from "../bridge/support.js";
import { openLocal } from "./support.js";

beforeEach((context) => void needProgram(context, "bwrap", "bubblewrap"));

async function inTerminal(command: string) {
  const { start } = await openLocal();
  let terminal!: SandboxTerminal;
  const { result, output } = start(command, {
    env: { PS1: "ready> " },
    terminal: { cols: 80, rows: 24, onOpen: (opened) => (terminal = opened) },
  });
  const shows = (text: string | RegExp) => expect.poll(output, PATIENTLY).toMatch(text);
  await shows("ready> ");
  return { terminal, result, output, shows };
}

test.for(["sh", "bash --norc"])("SB-46 %s has job control, Ctrl-C and resize", async (shell) => {
  const { terminal, result, output, shows } = await inTerminal(`exec ${shell}`);
  const { sleep, alive } = sleepers();
  terminal.resize(100, 40);
  terminal.write("stty size\r");
  await shows("40 100");

  terminal.write(`${sleep}\r`);
  await expect.poll(alive, PATIENTLY).toHaveLength(1);
  terminal.write("\x1a");
  await shows(/Stopped.*ready> $/s);
  terminal.write("fg\r");
  await shows(/Stopped.*fg\r\n.*sleep/s);
  // The shell names the job before it hands over the terminal.
  await expect.poll(() => (terminal.write("\x03"), alive()), PATIENTLY).toEqual([]);

  terminal.write("exit 5\r");
  expect(await result).toEqual({ outcome: "exited", exitCode: 5 });
  expect(output()).not.toMatch(/job control|process group/);
});

test("SB-46 Ctrl-C goes to the command, which may survive it", async () => {
  const { terminal, result, shows } = await inTerminal(
    `trap 'echo caught' INT; printf %s "$PS1"; until read -r code; do :; done; exit "$code"`,
  );
  terminal.write("\x03");
  await shows("caught");
  terminal.write("4\r");
  expect(await result).toEqual({ outcome: "exited", exitCode: 4 });
});

test("SB-46 a command that Ctrl-C ends exits with 130", async () => {
  const { terminal, result } = await inTerminal('printf %s "$PS1"; read -r line');
  terminal.write("\x03");
  expect(await result).toEqual({ outcome: "exited", exitCode: 130 });
});
