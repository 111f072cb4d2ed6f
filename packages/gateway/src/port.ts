import type { Entry, GatewayPort, MethodInfo, Operation } from "@holdfast/registry-core";
import { type Method, methodSlot } from "./calls/methods.js";
import { canonicalPath } from "./paths.js";
import { routeInfo } from "./routes/admission.js";
import { matches, routeSlot } from "./routes/registration.js";
import type { GatewayServer, ServerParts } from "./server.js";

/** The gateway as other contracts see it. */
export function portOf(server: GatewayServer, parts: ServerParts): GatewayPort {
  const { registry, paths, dispatcher } = parts;
  return {
    method(name) {
      const operation = dispatcher.operations.get(name);
      if (operation) return operationInfo(operation);
      const entry = registry.lookup(methodSlot, name);
      return entry && methodInfo(entry);
    },
    methodOf(generation, name) {
      const entry = generation.entries(methodSlot).find(({ key }) => key === name);
      return entry && methodInfo(entry);
    },
    listening: server.listening.promise,
    methods: () => [
      ...dispatcher.operations.all().map(operationInfo),
      ...dispatcher.advertisedMethods().map(methodInfo),
    ],
    call: (method, params, options) => dispatcher.call(method, params, options),
    routesAt(target) {
      const wanted = canonicalPath(target);
      if (!paths.isOpenToPlugins(wanted)) return [];
      const { entries } = registry.view(routeSlot);
      return entries.filter(({ value }) => matches(value, wanted)).map(routeInfo);
    },
    isHostPath: (path) => !paths.isOpenToPlugins(canonicalPath(path)),
    acceptPass: (pass) => server.acceptPass(pass),
    authorize: (req, scope) => server.authorize(req, scope),
    serve: (route) => paths.addHostRoute(route),
    serveRest: (handler) => server.serveRest(handler),
    addToHello: (fields) =>
      server.extendHello(({ connId, ownerId, connect }) =>
        fields({ connId, ownerId, scopes: connect.scopes }),
      ),
    surfaceUrls: ({ connId }) => server.surfaceUrls(connId),
    sign: (purpose, claims, ttlMs) => server.signer.sign(purpose, claims, ttlMs),
    verify: (purpose, text) => server.signer.verify(purpose, text),
  };
}

function operationInfo({ name, scope }: Operation): MethodInfo {
  return { name, scope, advertised: true, controlPlaneWrite: false };
}

function methodInfo({ pluginId, value }: Entry<Method>): MethodInfo {
  const { name, scope, advertise: advertised, controlPlaneWrite } = value;
  return { name, pluginId, scope, advertised, controlPlaneWrite };
}
