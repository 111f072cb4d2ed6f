import { createRequire } from "node:module";
import { dirname } from "node:path";

const IDS = [
  "github",
  "media-tools",
  "openai",
  "comfyui",
  "local-speech",
  "sandbox-tools",
  "crabbox",
  "files",
];

/** The folders of the plugins that come with the host, in load order. */
export function bundledPluginPaths(): string[] {
  const { resolve } = createRequire(import.meta.url);
  return IDS.map((id) => dirname(resolve(`@holdfast/plugin-${id}/package.json`)));
}
