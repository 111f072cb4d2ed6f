import type { HostModules } from "@holdfast/loader";
import { backendFunctionsFor } from "./sdk/sandbox/backends.js";

const typesAlone = async (): Promise<object> => ({});

/** The paths of OpenClaw's and Picloom's SDKs that Holdfast has. */
export const interopModules: HostModules = {
  "@picloom/plugin-sdk": () => import("./picloom/sdk.js"),
  "openclaw/plugin-sdk": () => import("./sdk/core.js"),
  "openclaw/plugin-sdk/agent-sessions": () => import("./sdk/agent-sessions.js"),
  "openclaw/plugin-sdk/control-ui-link-reader": typesAlone,
  "openclaw/plugin-sdk/core": () => import("./sdk/core.js"),
  "openclaw/plugin-sdk/image-generation": typesAlone,
  "openclaw/plugin-sdk/keyed-async-queue": () => import("./sdk/keyed-async-queue.js"),
  "openclaw/plugin-sdk/media-understanding": () => import("./sdk/media-understanding.js"),
  "openclaw/plugin-sdk/music-generation": typesAlone,
  "openclaw/plugin-sdk/param-readers": () => import("./sdk/tool-params.js"),
  "openclaw/plugin-sdk/plugin-entry": () => import("./sdk/plugin-entry.js"),
  "openclaw/plugin-sdk/runtime-store": () => import("./sdk/runtime-store.js"),
  "openclaw/plugin-sdk/sandbox": Object.assign(() => import("./sdk/sandbox/index.js"), {
    exportsFor: backendFunctionsFor,
  }),
  "openclaw/plugin-sdk/session-discussion": () => import("./sdk/session-discussion.js"),
  "openclaw/plugin-sdk/speech": () => import("./sdk/speech.js"),
  "openclaw/plugin-sdk/speech-core": () => import("./sdk/speech.js"),
  "openclaw/plugin-sdk/speech-provider": () => import("./sdk/speech-provider.js"),
  "openclaw/plugin-sdk/string-coerce-runtime": () => import("./sdk/string-coerce-runtime.js"),
  "openclaw/plugin-sdk/tool-plugin": () => import("./sdk/tool-plugin.js"),
  "openclaw/plugin-sdk/tool-results": () => import("./sdk/tool-results.js"),
  "openclaw/plugin-sdk/tts-runtime": () => import("./sdk/tts-runtime.js"),
  "openclaw/plugin-sdk/video-generation": typesAlone,
};
