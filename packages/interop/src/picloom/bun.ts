import { basename, dirname } from "node:path";

// Picloom runs on Bun. These are the differences that code meets without ever naming Bun.

/** Node refuses a stream as a request's body unless it is told `duplex`. Bun asks for nothing. */
function withDuplex(init: RequestInit | undefined): RequestInit | undefined {
  return init?.body ? { duplex: "half", ...init } : init;
}

export const bunGlobals = {
  fetch: (resource: string | URL | Request, init?: RequestInit): Promise<Response> =>
    fetch(resource, withDuplex(init)),
  // Reading Node's `Request` loads its HTTP client, which must not happen as the host starts.
  get Request(): typeof Request {
    return new Proxy(Request, {
      construct: (target, [resource, init]: ConstructorParameters<typeof Request>, newTarget) =>
        Reflect.construct(target, [resource, withDuplex(init)], newTarget) as Request,
    });
  },
};

/** Bun's bundler reaches Node's modules from CommonJS code through `import.meta.require`. */
export function bunImportMeta({
  path,
  require,
}: {
  path: string;
  require: NodeJS.Require;
}): object {
  return { require, path, dir: dirname(path), file: basename(path), main: false };
}
