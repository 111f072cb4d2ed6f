import { copyJson, deferred, HoldfastError, messageOf } from "@holdfast/registry-core";
import { logEvent, type Speaker } from "../calls/reporting.js";
import { askPlugin, checkConfig, type ConfigWork, deepFreeze } from "../config/check.js";
import { isAhead, needsUpgrade, upgrade } from "../config/upgrade.js";
import type { InstanceSpec } from "../records/catalog.js";
import { declaredOwner, type Owner } from "../records/format.js";
import { storedServices } from "../records/stored-services.js";
import { withFields, without } from "../schemas/pointers.js";
import type { RegisteredType } from "../type-registration.js";
import type { Runtime } from "../types/descriptor.js";
import { loadImages } from "./images.js";

export type RuntimeObject = Record<string, unknown>;

/** One start of an instance: one config, on one generation of its plugin. */
export class LiveInstance {
  readonly spec: InstanceSpec;
  readonly type: RegisteredType;
  readonly speaker: Speaker;
  /** Gives no runtime if the config had to be upgraded, after which another start is due. */
  readonly started: Promise<RuntimeObject | undefined>;
  isReady = false;
  failure: { error: unknown; at: number } | undefined;
  readonly #uses = new Set<Promise<void>>();
  readonly #withdrawDisposer: () => void;
  #creating: Promise<unknown> | undefined;
  #closing: Promise<void> | undefined;

  constructor(spec: InstanceSpec, work: ConfigWork) {
    const { type, env } = work;
    this.spec = spec;
    this.type = type;
    this.speaker = work.speaker;
    this.#withdrawDisposer = type.scope.defer(`instance ${spec.id}`, () => this.close());
    this.started = this.#start(work);
    this.started.catch((error: unknown) => {
      this.failure = { error, at: env.registry.clock.elapsed() };
      type.scope.logger.warn(`The instance "${spec.id}" is unavailable: ${messageOf(error)}`);
      void this.close();
    });
  }

  /** Delays `close` until the function given is called. The caller must hold the generation. */
  use(): () => void {
    const { promise, resolve } = deferred();
    this.#uses.add(promise);
    return () => {
      this.#uses.delete(promise);
      resolve();
    };
  }

  /** Disposes the runtime after its last use. The generation's disposal waits for it. */
  close(): Promise<void> {
    this.#closing ??= this.#dispose().finally(this.#withdrawDisposer);
    return this.#closing;
  }

  async #start(work: ConfigWork): Promise<RuntimeObject | undefined> {
    const { env, type, speaker } = work;
    const { id, stored } = this.spec;
    if (stored && isAhead(stored, type)) throw savedByLater(stored.pluginVersion, type);
    if (stored && needsUpgrade(stored, type)) {
      await upgrade(work, stored);
      return undefined;
    }

    const whole = stored ? stored.config : await checkConfig(work, this.spec.config);
    const owner = ownerOf({ ...this.spec, config: whole }, type);
    const kept = storedServices(env, owner, speaker, type.scope.logger);
    // The masker learns the secrets from this, and a call that outlasts a deletion needs both.
    await Promise.all([kept.readSecrets(), kept.readState()]);
    const services = Object.freeze({ ...kept, images: await loadImages() });
    const config = deepFreeze(without(copyJson(whole), type.secretPointers));

    const create = async (): Promise<object> =>
      type.descriptor.createInstance({ id, config, services });
    const runtime = (await askPlugin(work, () => (this.#creating = create()))) as RuntimeObject;
    const lacking = type.methods.find((method) => typeof runtime?.[method] !== "function");
    if (lacking !== undefined || !runtime) {
      const what = lacking === undefined ? "no runtime" : `a runtime without ${lacking}()`;
      throw new HoldfastError("PLUGIN_FAILED", `createInstance gave ${what}.`);
    }
    this.isReady = true;
    return runtime;
  }

  async #dispose(): Promise<void> {
    // A use may begin another, as a call does for its stream.
    while (this.#uses.size > 0) await Promise.all(this.#uses);
    // One that came too late, or lacks a method, may have opened something too.
    const runtime = (await this.#creating?.catch(() => undefined)) as Runtime | undefined;
    try {
      await runtime?.dispose?.();
    } catch (error) {
      const { masker, instanceId } = this.speaker;
      const about = { instanceId, error: masker.text(messageOf(error)) };
      logEvent(this.type.scope.logger.warn, masker, "plugin_dispose_failed", about);
    }
  }
}

export function ownerOf({ id, stored, config }: InstanceSpec, type: RegisteredType): Owner {
  if (stored) return { id, uid: stored.uid };
  return declaredOwner(id, type.info.id, withFields({}, config, type.secretPointers));
}

function savedByLater(pluginVersion: string, { info }: RegisteredType): HoldfastError {
  const problem = `Its config is for version ${pluginVersion}, and ${info.version} cannot read it.`;
  return new HoldfastError("PLUGIN_OUTDATED", problem, {
    remedy: "Load that version of the plugin, or save a new config.",
  });
}
