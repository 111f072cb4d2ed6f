import { escapeHtml } from "@holdfast/board-widgets/plugin";
import type { Api } from "./contracts.js";
import type { Engine } from "./engine.js";

const READ = { scope: "operator.read" } as const;

/** What the dashboard would show: a tab, a link reader and a kind of widget. */
export function registerPages(api: Api, engine: Engine): void {
  const { controls } = api.session;

  api.registerHttpRoute({
    path: "/soak-tab",
    auth: "gateway",
    handler: (_req, res) => engine.work().then(() => res.end("tab")),
  });
  controls.registerControlUiDescriptor({
    id: "tab",
    surface: "tab",
    label: "Soak",
    path: "/soak-tab",
  });

  api.registerGatewayMethod(
    "soak.link",
    ({ params }) => engine.work().then(() => ({ url: params.url, title: "Link", body: "Text" })),
    READ,
  );
  controls.registerControlUiDescriptor({
    id: "links",
    surface: "link-reader",
    label: "Links",
    linkReader: { hosts: ["soak.example"], pathPattern: "^/[0-9]+$", detailMethod: "soak.link" },
  });

  api.registerGatewayMethod("soak.setting", () => ({ setting: api.pluginConfig.setting }), READ);
  api.registerHttpRoute({
    path: "/soak/renderer.js",
    auth: "gateway",
    nodeCapability: { surface: "soak" },
    handler: (_req, res) => res.end(),
  });
  api.registerBoardWidgetContentKind({
    kind: "soak",
    label: "Soak",
    resources: { surface: "soak", paths: ["/soak/renderer.js"] },
    validateSource: () => undefined,
    composeDocument: ({ source }) => `<p>${escapeHtml(source)}</p>`,
  });
}
