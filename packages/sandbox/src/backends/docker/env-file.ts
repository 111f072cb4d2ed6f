import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import { makePrivateDir } from "../../shell/private-dir.js";
import { shellQuote } from "../../shell/quote.js";

const NAME = /^[A-Za-z_]\w*$/;
const PLAIN_VALUE = /^[\w./:@+,=-]{0,4096}$/;
// The engines refuse a line of 64 KiB, and a character takes up to four bytes.
const PIECE = /.{1,8192}/gsu;

export interface EnvFile {
  path: string;
  /** Shell code that must run ahead of the command. It holds no value. */
  prelude: string;
  remove(): Promise<void>;
}

/**
 * An `--env-file` has one line for each value, and no quoting. So all but plain values travel as
 * pieces of a one-line `export` statement, which the prelude joins and evaluates. `PATH` does too,
 * since a login shell's profile replaces it.
 */
export async function writeEnvFile(env: Record<string, string>): Promise<EnvFile> {
  const lines: string[] = [];
  let exports = "";
  for (const [name, value] of Object.entries(env)) {
    if (!NAME.test(name)) {
      const problem = `${JSON.stringify(name)} is not a name for an environment variable.`;
      throw new HoldfastError("SANDBOX_INVALID_ARGUMENT", problem);
    }
    if (name !== "PATH" && PLAIN_VALUE.test(value)) lines.push(`${name}=${value}`);
    else exports += `export ${name}=${quoteOnOneLine(value)};`;
  }
  const pieces = exports.match(PIECE) ?? [];
  const names = pieces.map((_, index) => `HOLDFAST_ENV_${index}`);
  lines.push(...pieces.map((piece, index) => `${names[index]}=${piece}`));

  const dir = makePrivateDir(tmpdir(), "env");
  const path = join(dir, "env");
  const remove = (): Promise<void> => rm(dir, { recursive: true, force: true });
  try {
    await writeFile(path, lines.map((line) => `${line}\n`).join(""), { mode: 0o600 });
  } catch (error) {
    await remove();
    throw error;
  }
  return { path, prelude: preludeFor(names), remove };
}

function quoteOnOneLine(value: string): string {
  return shellQuote(value)
    .replaceAll("\n", `'"$holdfast_lf"'`)
    .replaceAll("\r", `'"$holdfast_cr"'`);
}

function preludeFor(names: string[]): string {
  if (names.length === 0) return "";
  const statement = names.map((name) => `$${name}`).join("");
  return [
    "holdfast_lf='\n' holdfast_cr='\r'",
    `eval "${statement}"`,
    `unset holdfast_lf holdfast_cr ${names.join(" ")}; `,
  ].join("; ");
}
