import { copyJson, HoldfastError, type Store, type StoredRecord } from "@holdfast/registry-core";
import type { FileSettings } from "../config.js";
import type { InstanceInfo, Instances } from "../instances-port.js";
import type { PlannedStep } from "../steps/types.js";
import type { Pipeline, PipelineStep, PipelineView } from "../types/wire.js";
import { DEFAULT_PIPELINE } from "./defaults.js";
import { keys } from "./keys.js";
import { put, valueOf } from "./records.js";

const STAGE_ROLES = { upload: "upload", access: "access", postSave: "post_save" } as const;
const STAGES = ["upload", "access", "postSave"] as const;

/** The record stays when the pipeline is reset, so that a version never comes back. */
interface Saved {
  pipeline: Pipeline | null;
  version: number;
}

export interface Plan extends PlannedStep {
  readonly revision: string;
}

export function stepId(step: PipelineStep): string {
  return step.id ?? step.instance;
}

/** Which pipeline is in use, and what it asks of instances. */
export class Pipelines {
  readonly #store: Store;
  readonly #instances: Instances;
  readonly #settings: () => FileSettings;

  constructor(store: Store, instances: Instances, settings: () => FileSettings) {
    this.#store = store;
    this.#instances = instances;
    this.#settings = settings;
  }

  async current(): Promise<PipelineView> {
    return this.#viewOf(savedIn(await this.#store.get(keys.pipeline)));
  }

  async save(pipeline: Pipeline | null, expectedVersion: number): Promise<PipelineView> {
    const record = await this.#store.get(keys.pipeline);
    if (savedIn(record).version === expectedVersion) {
      const saved = { pipeline, version: expectedVersion + 1 };
      const view = this.#viewOf(saved);
      await this.check(view.pipeline);
      const checks = [{ key: keys.pipeline, version: record?.version ?? null }];
      if ((await this.#store.commit(checks, [put(keys.pipeline, saved)])).ok) return view;
    }
    throw new HoldfastError("CONFLICT", "The pipeline has changed since it was read.", {
      field: "expectedVersion",
      remedy: "Read it again, and repeat your change.",
    });
  }

  /** Throws `CONFIG_INVALID` with every mistake. */
  async check(pipeline: Pipeline): Promise<void> {
    const problems: { path: string; message: string }[] = [];
    const note = (path: string, message: string | undefined): void => {
      if (message !== undefined) problems.push({ path, message });
    };
    for (const role of ["path", "storage"] as const) {
      const id = pipeline[role];
      note(`/${role}`, roleProblem(id, await this.#instances.get(id), role));
    }
    for (const stage of STAGES) {
      const ids = pipeline[stage].map(stepId);
      for (const [index, step] of pipeline[stage].entries()) {
        const at = `/${stage}/${index}`;
        const instance = await this.#instances.get(step.instance);
        note(`${at}/instance`, roleProblem(step.instance, instance, STAGE_ROLES[stage]));
        note(`${at}/params`, paramsProblem(step, instance));
        if (ids.indexOf(stepId(step)) < index) note(`${at}/id`, "needs an id of its own");
      }
    }
    if (problems.length === 0) return;
    const list = problems.map(({ path, message }) => `${path} ${message}`).join("; ");
    throw new HoldfastError("CONFIG_INVALID", `The file pipeline cannot run: ${list}.`, {
      field: "pipeline",
      details: { problems },
    });
  }

  /** Gives each step the parameters that are its own. */
  async plan(steps: readonly PipelineStep[], query?: URLSearchParams): Promise<Plan[]> {
    const supplied = this.#instances.readQuery(query?.toString() ?? "");
    const plans: Plan[] = [];
    for (const step of steps) {
      const instance = await this.#instances.get(step.instance);
      if (!instance) {
        const problem = `The file pipeline uses the instance "${step.instance}", which does not exist.`;
        throw new HoldfastError("INSTANCE_UNAVAILABLE", problem);
      }
      plans.push({
        id: stepId(step),
        instance: step.instance,
        params: await this.#instances.params(instance, supplied, step.params ?? []),
        onNotApplicable: step.onNotApplicable,
        revision: instance.revision,
      });
    }
    return plans;
  }

  /** Whether an instance may be deleted, with the records that the answer rests on. */
  async useOf(id: string): Promise<{
    inUse: string | undefined;
    checks: { key: string; version: number | null }[];
  }> {
    const watched = [keys.pipeline, keys.lastClaim(id)];
    const records = await this.#store.getMany(watched);
    const checks = watched.map((key, index) => ({ key, version: records[index]?.version ?? null }));
    const { pipeline } = this.#viewOf(savedIn(records[0]));
    const steps = STAGES.flatMap((stage) => pipeline[stage].map(({ instance }) => instance));
    if ([pipeline.path, pipeline.storage, ...steps].includes(id)) {
      return { inUse: "The file pipeline uses it.", checks };
    }
    const claims = await this.#store.list({ prefix: keys.objects(id), limit: 1 });
    const hasFiles = claims.records.length > 0;
    return { inUse: hasFiles ? "Files are stored in it." : undefined, checks };
  }

  #viewOf({ pipeline, version }: Saved): PipelineView {
    if (pipeline) return { pipeline, source: "saved", version };
    const written = this.#settings().pipeline;
    const source = written ? "config" : "default";
    return { pipeline: copyJson({ ...DEFAULT_PIPELINE, ...written }), source, version };
  }
}

function savedIn(record: StoredRecord | undefined): Saved {
  return record ? valueOf(record) : { pipeline: null, version: 0 };
}

function roleProblem(
  id: string,
  instance: InstanceInfo | undefined,
  role: string,
): string | undefined {
  if (!instance) return `names "${id}", which is no instance`;
  const { type, typeId } = instance;
  if (!type) return `names "${id}", whose type "${typeId}" no loaded plugin has`;
  return type.role === role ? undefined : `names "${id}", which is for ${type.role}, not ${role}`;
}

function paramsProblem(step: PipelineStep, instance: InstanceInfo | undefined): string | undefined {
  if (!instance?.type) return undefined;
  const { properties = {} } = (instance.type.paramsSchema ?? {}) as { properties?: object };
  const unknown = step.params?.find((name) => !Object.hasOwn(properties, name));
  return unknown && `enables "${unknown}", which "${step.instance}" does not declare`;
}
