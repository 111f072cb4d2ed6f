import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { agentHooks } from "@holdfast/agent-hooks/plugin";
import { controlUiDescriptors } from "@holdfast/control-ui-descriptors/plugin";
import { gateway } from "@holdfast/gateway/plugin";
import { pluginState } from "@holdfast/plugin-state/plugin";
import { definePlugin } from "@holdfast/registry-core";

/** Not `/logbook`, since a route there would take the address that the slug asks for. */
const ROUTE = "/logbook-tab";

interface Entry {
  kind: "tool" | "failure" | "session";
  title: string;
  detail: string;
  sessionKey?: string;
}

export default definePlugin({
  id: "logbook",
  uses: [agentHooks, controlUiDescriptors, gateway, pluginState],
  register(api) {
    const book = () =>
      api.runtime.state.openKeyedStore<Entry>({ namespace: "entries", maxEntries: 200 });
    const write = (entry: Entry, sessionKey: string | undefined) =>
      book().register(randomUUID(), sessionKey ? { ...entry, sessionKey } : entry);

    // Parameters, results and errors stay out, since every reader of the dashboard sees the book.
    api.on("after_tool_call", ({ toolName: title, error, durationMs = 0 }, { sessionKey }) => {
      const kind = error === undefined ? "tool" : "failure";
      const detail = `${kind === "tool" ? "Ran in" : "Failed after"} ${Math.round(durationMs)} ms`;
      return write({ kind, title, detail }, sessionKey);
    });
    api.on("session_start", (_event, { sessionKey }) =>
      write({ kind: "session", title: "Session started", detail: "" }, sessionKey),
    );
    api.on("session_end", ({ messageCount }, { sessionKey }) => {
      const detail = `${messageCount} ${messageCount === 1 ? "message" : "messages"}`;
      return write({ kind: "session", title: "Session ended", detail }, sessionKey);
    });

    // The page's origin is "null", as is that of any sandboxed page on any site. So the feed opens
    // to that origin only at an address that nothing but the page knows. It is stored, since the
    // page may come from one replica and its feed from another.
    async function feedAddress(): Promise<string> {
      const keys = api.runtime.state.openKeyedStore<string>({ namespace: "keys", maxEntries: 1 });
      const key = await keys.lookup("feed");
      if (key !== undefined) return `${ROUTE}/feed/${key}`;
      await keys.registerIfAbsent("feed", randomUUID());
      return feedAddress();
    }
    const template = readFileSync(api.resolvePath("page.html"), "utf8");

    api.registerHttpRoute({
      path: ROUTE,
      match: "prefix",
      auth: "gateway",
      async handler({ url = "" }, res) {
        const feed = await feedAddress();
        if (!url.startsWith(`${ROUTE}/feed/`)) {
          const page = template.replace("{{feed}}", feed);
          return res.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
        }
        res.setHeader("access-control-allow-origin", "null");
        res.setHeader("access-control-allow-credentials", "true");
        if (url !== feed) return res.writeHead(410).end();

        const entries = (await book().entries()).toReversed();
        return res
          .writeHead(200, { "content-type": "application/json" })
          .end(JSON.stringify(entries));
      },
    });

    api.session.controls.registerControlUiDescriptor({
      id: "logbook",
      surface: "tab",
      label: "Logbook",
      description: "Tool calls and sessions, as they happened.",
      icon: "book",
      group: "agent",
      slug: "logbook",
      path: ROUTE,
    });
  },
});
