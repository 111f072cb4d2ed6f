import { textResult } from "@holdfast/agent-hooks/plugin";

export const plugin = (register, id = "demo") => ({ id, register });

export const tool = (name, run) => ({
  name,
  description: name,
  parameters: { type: "object" },
  execute: async (_id, args) => textResult(String(await run(args))),
});

/** The files of a plugin whose `register(api)` has this body, from line 2 on. */
export const folderFiles = (body, manifest = {}) => ({
  "holdfast.plugin.json": JSON.stringify({
    id: "demo",
    configSchema: { type: "object" },
    ...manifest,
  }),
  "index.ts": `export default function (api) {\n${body}\n}\n`,
});

export const never = () => new Promise(() => {});

export const failureOf = (work) =>
  work.then(
    () => Promise.reject(new Error("It did not fail.")),
    (error) => error,
  );
