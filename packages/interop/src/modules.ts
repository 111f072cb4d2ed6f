import type { HostModules, Importer } from "@holdfast/loader";
import { type RuntimeFunctions, runtimeFunctionsFor } from "./sdk/bound.js";
import { backendFunctionsFor } from "./sdk/sandbox/backends.js";

const typesAlone = async (): Promise<object> => ({});

const root = (): Promise<object> => import("./sdk/root.js");

/** A path whose one export is a member of `api.runtime` as a free function. */
function fromRuntime(name: keyof RuntimeFunctions): HostModules[string] {
  const exportsFor = (importer?: Importer): object => ({
    [name]: runtimeFunctionsFor(importer)[name],
  });
  return Object.assign(async () => exportsFor(), { exportsFor });
}

/** The paths of OpenClaw's and Picloom's SDKs that Holdfast has. */
export const interopModules: HostModules = {
  "@picloom/plugin-sdk": () => import("./picloom/sdk.js"),
  // The root path under the names that OpenClaw had before.
  "clawdbot/plugin-sdk": root,
  "moltbot/plugin-sdk": root,
  "openclaw/plugin-sdk": root,
  "openclaw/plugin-sdk/account-id": () => import("./sdk/routing.js"),
  "openclaw/plugin-sdk/agent-sessions": () => import("./sdk/agent-sessions.js"),
  "openclaw/plugin-sdk/boolean-param": () => import("./sdk/tool-params.js"),
  "openclaw/plugin-sdk/channel-actions": () => import("./sdk/core.js"),
  "openclaw/plugin-sdk/config-contracts": typesAlone,
  "openclaw/plugin-sdk/control-ui-link-reader": typesAlone,
  "openclaw/plugin-sdk/core": () => import("./sdk/core.js"),
  "openclaw/plugin-sdk/dedupe-runtime": () => import("./sdk/dedupe.js"),
  "openclaw/plugin-sdk/error-runtime": () => import("./sdk/error-runtime.js"),
  "openclaw/plugin-sdk/image-generation": typesAlone,
  "openclaw/plugin-sdk/json-store": () => import("./sdk/json-store.js"),
  "openclaw/plugin-sdk/keyed-async-queue": () => import("./sdk/keyed-async-queue.js"),
  "openclaw/plugin-sdk/lazy-runtime": () => import("./sdk/lazy-runtime.js"),
  "openclaw/plugin-sdk/media-mime": () => import("./sdk/media-mime.js"),
  "openclaw/plugin-sdk/media-understanding": () => import("./sdk/media-understanding.js"),
  "openclaw/plugin-sdk/music-generation": typesAlone,
  "openclaw/plugin-sdk/number-runtime": () => import("./sdk/number-runtime.js"),
  "openclaw/plugin-sdk/param-readers": () => import("./sdk/tool-params.js"),
  "openclaw/plugin-sdk/plugin-config-runtime": () => import("./sdk/plugin-config-runtime.js"),
  "openclaw/plugin-sdk/plugin-entry": () => import("./sdk/plugin-entry.js"),
  "openclaw/plugin-sdk/process-runtime": fromRuntime("runCommandWithTimeout"),
  "openclaw/plugin-sdk/routing": () => import("./sdk/routing.js"),
  "openclaw/plugin-sdk/run-command": () => import("./sdk/sandbox/run-command.js"),
  "openclaw/plugin-sdk/runtime-env": () => import("./sdk/utilities.js"),
  "openclaw/plugin-sdk/runtime-store": () => import("./sdk/runtime-store.js"),
  "openclaw/plugin-sdk/sandbox": Object.assign(() => import("./sdk/sandbox/index.js"), {
    exportsFor: backendFunctionsFor,
  }),
  "openclaw/plugin-sdk/secret-input": () => import("./sdk/secret-input.js"),
  "openclaw/plugin-sdk/secret-input-runtime": () => import("./sdk/secret-input.js"),
  "openclaw/plugin-sdk/session-discussion": () => import("./sdk/session-discussion.js"),
  "openclaw/plugin-sdk/speech": () => import("./sdk/speech.js"),
  "openclaw/plugin-sdk/speech-core": () => import("./sdk/speech.js"),
  "openclaw/plugin-sdk/speech-provider": () => import("./sdk/speech-provider.js"),
  "openclaw/plugin-sdk/state-paths": fromRuntime("resolveStateDir"),
  "openclaw/plugin-sdk/string-coerce-runtime": () => import("./sdk/string-coerce-runtime.js"),
  "openclaw/plugin-sdk/temp-path": () => import("./sdk/sandbox/temp-workspace.js"),
  "openclaw/plugin-sdk/text-utility-runtime": () => import("./sdk/utilities.js"),
  "openclaw/plugin-sdk/tool-plugin": () => import("./sdk/tool-plugin.js"),
  "openclaw/plugin-sdk/tool-results": () => import("./sdk/tool-results.js"),
  "openclaw/plugin-sdk/tts-runtime": () => import("./sdk/tts-runtime.js"),
  "openclaw/plugin-sdk/video-generation": typesAlone,
  "openclaw/plugin-sdk/webhook-ingress": () => import("./sdk/webhooks.js"),
  "openclaw/plugin-sdk/webhook-request-guards": () => import("./sdk/webhooks.js"),
};
