import { expect, test } from "vitest";
import { startHost } from "./harness.js";

async function proxiedHost() {
  const host = await startHost({ allowedHosts: ["app.example"] });
  await host.load("p", (api) =>
    api.registerHttpRoute({
      path: "/p",
      auth: "gateway",
      nodeCapability: { surface: "p" },
      handler: (_req, res) => res.end(),
    }),
  );
  const dialAs = (name: string, origin?: string) =>
    host.dial("/", {
      origin,
      headers: { "x-forwarded-host": `${name}, inner`, "x-forwarded-proto": "HTTPS, http" },
    });
  return { ...host, dialAs };
}

test("GW-3 behind a proxy that sends its own Host, an allowed X-Forwarded-Host is the origin", async () => {
  const { dialAs } = await proxiedHost();
  const { payload } = await dialAs("app.example:8443", "https://app.example:8443").handshake();
  expect(payload.pluginSurfaceUrls.p).toContain("https://app.example:8443/__openclaw__/cap/");
});

test("GW-3 an X-Forwarded-Host that is not allowed counts for nothing", async () => {
  const { dialAs, port } = await proxiedHost();
  expect(await dialAs("other.example", "https://other.example").status()).toBe(403);
  const { payload } = await dialAs("other.example").handshake();
  expect(payload.pluginSurfaceUrls.p).toContain(`https://127.0.0.1:${port}/`);
});
