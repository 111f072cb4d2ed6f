import { copyJson } from "@holdfast/registry-core";
import type { Content } from "../io/content.js";
import type { Detected } from "../io/detect.js";
import { keyProblem } from "../io/keys.js";
import type { FileOrganization, PathInput, PathResult } from "../types/plugins.js";
import type { Environment } from "./environment.js";
import { mistake } from "./errors.js";
import { type ProcessorRun, runStep } from "./processor.js";
import { membersOf } from "./results.js";
import type { Request, UploadRun } from "./types.js";

export async function runUpload(
  env: Environment,
  { file, record, steps, organization: owner }: UploadRun,
  request: Request,
): Promise<FileOrganization> {
  let { organization } = record;
  const run: ProcessorRun = {
    stage: "upload",
    content: file as Content<Detected>,
    data: env.instances.createData(),
    maxOutputBytes: env.limits().maxUploadBytes,
    lend: (scope, method) => ({
      input: { record: copyJson({ ...record, organization }), file: scope.input() },
      context: {
        organization:
          method === "check"
            ? scope.organizationReader(owner.service)
            : scope.organizationWriter(owner.service),
      },
    }),
  };
  for (const step of steps) {
    const update = await runStep(env, run, step, request);
    if (update !== undefined) organization = { ...organization, ...(await owner.resolve(update)) };
  }
  return organization;
}

export function generate(
  env: Environment,
  instance: string,
  input: PathInput,
  request: Request,
): Promise<Required<PathResult>> {
  return env.call(instance, "path", "name a file", request, async (call) => {
    const own = { ...copyJson(input), metadata: Object.freeze({ ...input.metadata }) };
    const { logicalKey, storageKey = logicalKey } = membersOf(await call.invoke("generate", own));
    const keys = { logicalKey, storageKey };
    for (const [name, key] of Object.entries(keys)) {
      const problem = keyProblem(key);
      if (problem) throw mistake(call, "PLUGIN_RESULT", `returned a ${name} that ${problem}`);
    }
    return keys as Required<PathResult>;
  });
}
