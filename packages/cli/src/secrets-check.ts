import { stat } from "node:fs/promises";
import { dataPaths, type Host } from "@holdfast/host";
import { countOf } from "./output.js";
import type { Settings } from "./settings.js";

interface SecretsCheck {
  name: "secrets";
  status: "ok" | "error";
  detail: string;
}

/** For `doctor`: whether every stored secret opens, and only the owner can read the key. */
export async function checkSecrets({ vault }: Host, settings: Settings): Promise<SecretsCheck[]> {
  const { stored, unreadable } = await vault.check();
  const problems = [...new Set(unreadable.map(({ message }) => message))];
  const file = dataPaths(settings.dataDir).secretKey;
  const stats = await stat(file).catch(() => undefined);
  if (stats && process.platform !== "win32" && (stats.mode & 0o077) !== 0) {
    problems.push(`Other users may read ${file}. Run \`holdfast secrets rotate\`.`);
  }

  const name = "secrets";
  if (problems.length > 0) return problems.map((detail) => ({ name, status: "error", detail }));
  if (stored === 0) return [];
  return [{ name, status: "ok", detail: `the key opens ${countOf(stored, "stored set")}` }];
}
