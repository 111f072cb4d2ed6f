import { type JsonSchema, SCOPES } from "@holdfast/registry-core";

const TEXT = { type: "string", pattern: "\\S" };

/** The `gateway` key of the host's config. */
export const GATEWAY_CONFIG: JsonSchema = {
  type: "object",
  additionalProperties: false,
  properties: {
    port: { type: "integer", minimum: 0, maximum: 65_535 },
    bind: { ...TEXT, description: '"loopback", "lan" or an address.' },
    auth: {
      type: "object",
      additionalProperties: false,
      properties: {
        mode: { enum: ["token"] },
        token: { ...TEXT, description: "Has every scope." },
        tokens: {
          type: "array",
          items: {
            type: "object",
            additionalProperties: false,
            required: ["token", "scopes"],
            properties: {
              token: TEXT,
              scopes: { type: "array", items: { enum: SCOPES } },
              owner: TEXT,
            },
          },
        },
      },
    },
    allowedHosts: { type: "array", items: TEXT },
    allowedOrigins: { type: "array", items: TEXT },
    shutdownDelayMs: { type: "integer", minimum: 0, maximum: 300_000 },
  },
};
