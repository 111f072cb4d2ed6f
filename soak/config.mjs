import { fileURLToPath } from "node:url";
import { REPO } from "./loads/previews.mjs";

/** The one config that all the replicas share. */
export function configFor({ postgres, s3, sshd, model, token, webhookSecret, remoteRoot }) {
  const ssh = { ...sshd.settings, workspaceRoot: remoteRoot };
  return {
    store: { url: postgres.url("holdfast") },
    storage: { s3 },
    gateway: { auth: { token } },
    models: { providers: { scripted: { baseUrl: model.baseUrl } } },
    agents: {
      defaults: {
        model: "scripted/soak",
        sandbox: { mode: "non-main", scope: "session", backend: "ssh", ssh },
      },
    },
    plugins: {
      load: { paths: [fileURLToPath(new URL("plugin", import.meta.url))] },
      entries: { soak: { enabled: true, grants: ["schedule"] } },
    },
    instances: { measure: { type: "soak.measure:post_save" } },
    // The default cache would take hours to fill, and until then look like a leak.
    files: { cacheBytes: 2 ** 20, pipeline: { postSave: [{ instance: "measure" }] } },
    previews: {
      yards: { shop: { source: postgres.url("shop") } },
      github: {
        secret: webhookSecret,
        repos: { [REPO]: { sourceYardId: "shop", redact: ["email"] } },
      },
    },
  };
}
