import { randomUUID } from "node:crypto";
import {
  type Contract,
  type ContractInstance,
  defineContract,
  gatewayPort,
  hasScope,
  type PluginScope,
  type Registry,
  storePort,
  type Viewer,
} from "@holdfast/registry-core";
import { BOARD_CHANGED, eraseBoard } from "./boards/edit.js";
import { boardOperations, PUT } from "./boards/operations.js";
import { bridgeOperations } from "./bridge/operations.js";
import { BOARD_CONFIG } from "./config.js";
import type { Environment } from "./environment.js";
import { FRAMES_PATH } from "./frames/address.js";
import { serveFrame } from "./frames/route.js";
import { boardWidgets, type BoardWidgetsApi, type PutRequest, type Widget } from "./plugin.js";
import { sessionCompanionPort, uiDescriptorsPort } from "./ports.js";
import { registerCapabilities } from "./registration/capabilities.js";
import { catalogOf } from "./registration/catalog.js";
import { kindSlot, registerKind } from "./registration/kinds.js";
import { SandboxListener } from "./resources/listener.js";

export function boardWidgetsContract(): Contract<BoardWidgetsApi, undefined> {
  return defineContract<BoardWidgetsApi>({
    name: boardWidgets.name,
    needs: [storePort, gatewayPort, sessionCompanionPort],
    configSchema: { board: BOARD_CONFIG },
    setup: (registry) =>
      setUp({
        registry,
        store: registry.port(storePort),
        gateway: registry.port(gatewayPort),
        sessions: registry.port(sessionCompanionPort),
        bootId: randomUUID(),
        pluginsChangedAt: followChanges(registry),
      }),
  });
}

function followChanges(registry: Registry): () => number {
  let changedAt = registry.clock.now();
  registry.onChange(() => {
    changedAt = registry.clock.now();
  });
  return () => changedAt;
}

function setUp(env: Environment): ContractInstance<BoardWidgetsApi, undefined> {
  const { registry, gateway, sessions } = env;
  const listener = new SandboxListener(env);
  gateway.serve({ path: FRAMES_PATH, handler: (req, res) => serveFrame(env, listener, req, res) });
  sessions.onDelete((sessionKey, commit) => eraseBoard(env, sessionKey, commit));
  registry.findPort(uiDescriptorsPort)?.advertise((viewer) => advertisedKinds(env, viewer));

  return {
    api: (scope) => apiOf(env, scope),
    afterRegister(scope) {
      if (scope.plugin.manifest?.dashboard === undefined) return;
      // As a registrar, so that it does nothing in the modes that register no methods.
      scope.registrar("dashboard", registerCapabilities)(scope, gateway);
    },
    service: undefined,
    operations: [...boardOperations(env), ...bridgeOperations(env)],
    events: [BOARD_CHANGED],
    stop: () => listener.stop(),
  };
}

function apiOf(env: Environment, scope: PluginScope): BoardWidgetsApi {
  return {
    registerBoardWidgetContentKind: scope.registrar("registerBoardWidgetContentKind", (kind) =>
      registerKind(scope, kind),
    ),
    board: {
      putWidget: scope.method(async (request: PutRequest) => {
        // Through the gateway, which checks the request as it does a client's.
        const options = { scopes: ["operator.write"] as const, caller: scope.generation };
        const answer = await env.gateway.call(PUT, request, options);
        return (answer as { widget: Widget }).widget;
      }),
      catalog: scope.method(() => catalogOf(env)),
    },
  };
}

function advertisedKinds({ registry }: Environment, { scopes }: Viewer): Record<string, unknown> {
  const visible = hasScope(scopes, "operator.read") ? registry.view(kindSlot).entries : [];
  const kinds = visible.map(({ pluginId, value: { info } }) => ({
    pluginId,
    kind: info.kind,
    label: info.label,
  }));
  return { controlUiWidgetKinds: kinds };
}
