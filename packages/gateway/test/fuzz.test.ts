import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzz, PATHS, soup } from "../../../test-support/fuzz.js";
import { canonicalPath, isAtOrBelow } from "../src/paths.js";
import { answerFrame, eventFrame, parseRequest } from "../src/socket/frames.js";
import { connectParams, echo, startHost, TOKEN } from "./harness.js";

const MAX_DEPTH = 3;
const junk = soup(
  [...'{}[]",:\\'.split(""), '"type":"req"', '"id":"1"', '"method":"echo"', "[[[[["],
  20,
);
const request = fc.record({
  type: fc.constantFrom("req", "req", "req", "res", null),
  id: fc.oneof(soup(["a", '"', "\\", "[", "}"], 4), fc.jsonValue({ maxDepth: 1 })),
  method: fc.oneof(fc.constantFrom("echo", "connect", "__proto__", "toString"), fc.jsonValue()),
  params: fc.jsonValue({ maxDepth: 6, depthSize: "large" }),
});
const whole = request.map((it) => JSON.stringify(it));
const damaged = fc.tuple(whole, fc.nat(), fc.nat(3), junk).map(([text, place, lost, added]) => {
  const at = place % text.length;
  return text.slice(0, at) + added + text.slice(at + lost);
});
const frames = fc.oneof(whole, damaged, junk);

function depthOf(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  return 1 + Math.max(0, ...Object.values(value).map(depthOf));
}

test("any text is a request that JSON.parse agrees with, or a typed refusal", () =>
  fuzz(
    2000,
    fc.property(frames, (text) => {
      const parsed = parseRequest(text, MAX_DEPTH);
      expect(parsed.id.length).toBeGreaterThan(0);
      const [found, expected] =
        "refusal" in parsed
          ? [parsed.refusal, { name: "HoldfastError", code: "INVALID_REQUEST" }]
          : [JSON.parse(text), { type: "req", id: parsed.id, method: parsed.method }];
      expect(found).toMatchObject(expected);
    }),
  ));

test("a sound request is refused only for its depth, and keeps its id", () =>
  fuzz(
    1000,
    fc.property(request, junk, ({ params }, tail) => {
      const id = `id${tail}`;
      const text = JSON.stringify({ params, type: "req", id, method: "echo" });
      const parsed = parseRequest(text, MAX_DEPTH);
      expect([parsed.id, "refusal" in parsed]).toEqual([id, depthOf(params) > MAX_DEPTH]);
    }),
  ));

test("answers and events read back as they were given", () =>
  fuzz(
    300,
    fc.property(junk, fc.json(), fc.nat(), (name, json, seq) => {
      const payload = JSON.parse(json);
      expect(JSON.parse(eventFrame(name, payload)(seq))).toEqual({
        type: "event",
        event: name,
        payload,
        seq,
      });
      expect(JSON.parse(answerFrame(name, { ok: true, payload }))).toMatchObject({
        id: name,
        payload,
      });
    }),
  ));

test("a canonical path is rooted, and has no empty or dot segment", () =>
  fuzz(
    3000,
    fc.property(PATHS, (target) => {
      expect(canonicalPath(target)).toMatch(/^(\/|(\/(?!\.\.?(\/|$))[^/]+)+)$/);
    }),
  ));

test("whatever lies below a route, in any spelling, is below it", () => {
  const name = fc.constantFrom("notes", "é", "a b", "100%", "語");
  const below = PATHS.filter((path) => !/\.|%2e/i.test(path));
  return fuzz(
    1000,
    fc.property(name, below, fc.boolean(), (root, rest, escapesAll) => {
      const spelled = escapesAll
        ? Buffer.from(root).toString("hex").replace(/../g, "%$&")
        : encodeURI(root);
      expect(isAtOrBelow(canonicalPath(`/${spelled}/${rest}`), canonicalPath(`/${root}`))).toBe(
        true,
      );
    }),
  );
});

test("API-23 a bad escape leaves the other segments decoded", () => {
  expect(canonicalPath("/%61pi/caf%C3%A9/%ff")).toBe("/api/café/%ff");
});

async function liveHost() {
  const host = await startHost({ limits: { maxDepth: MAX_DEPTH } });
  await host.load("p", (api) => {
    echo(api);
    const handler = (_req, res) => void res.end("guarded");
    api.registerHttpRoute({ path: "/a", match: "prefix", auth: "gateway", handler });
  });
  return host;
}

test("a live gateway answers every frame once, and keeps serving", async () => {
  const host = await liveHost();
  const client = await host.connect();
  const anyFrame = fc.oneof(frames, frames, fc.uint8Array());
  await fuzz(
    150,
    fc.asyncProperty(fc.array(anyFrame, { minLength: 4, maxLength: 8 }), async (sent) => {
      client.frames.length = 0;
      for (const frame of sent) client.ws.send(frame);
      await client.sync();
      expect((await client.request("echo", { n: 1 })).payload).toEqual({ n: 1 });
      expect(client.frames.filter(({ type }) => type === "res")).toHaveLength(sent.length + 2);
    }),
  );
  expect(host.logs).toEqual([]);
});

test("a handshake with any field replaced is answered, and never as the host's fault", async () => {
  const host = await liveHost();
  const field = fc.constantFrom(...Object.keys(connectParams()), "caps", "device");
  const shaped = fc.dictionary(
    fc.constantFrom("id", "token", "mode", "version"),
    fc.jsonValue({ maxDepth: 1 }),
  );
  await fuzz(
    80,
    fc.asyncProperty(field, fc.oneof(shaped, fc.jsonValue({ maxDepth: 1 })), async (key, value) => {
      const client = host.dial();
      const { ok, error } = await client.handshake({ [key]: value });
      client.ws.terminate();
      expect(ok && key === "auth").toBe(false);
      expect(error?.code).toBe(ok ? undefined : "INVALID_REQUEST");
      // Past the window in which wrong tokens are counted.
      await host.clock.advance(3_600_000);
    }),
  );
});

test("no path or body fails a live gateway, or reaches a guarded route without a token", async () => {
  const host = await liveHost();
  const prefix = fc.constantFrom("/", "/a/", "/%61", "/rpc/", "/rpc/echo", "/__openclaw__/cap/");
  const path = fc.tuple(prefix, PATHS).map((parts) => parts.join("").replace(/[^!-~]/g, "%20"));
  await fuzz(
    200,
    fc.asyncProperty(path, frames, fc.boolean(), async (target, body, signedIn) => {
      const token = signedIn ? TOKEN : undefined;
      const answer = await host.http(target, { method: "POST", body, token });
      expect(answer.status).toBeLessThan(500);
      expect(answer.status).toBeGreaterThanOrEqual(signedIn ? 200 : 400);
      await host.clock.advance(3_600_000);
    }),
  );
  expect((await host.rpc("echo", {})).status).toBe(200);
});
