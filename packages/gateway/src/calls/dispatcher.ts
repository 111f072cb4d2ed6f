import { randomUUID } from "node:crypto";
import {
  type CallOptions,
  type Entry,
  hasScope,
  HoldfastError,
  isPlainObject,
  MAIN_OWNER,
  type Operation,
  type Registry,
  type Scope,
  type Selection,
} from "@holdfast/registry-core";
import { blameCaller, invalidRequest, missingScope, unknownMethod } from "../errors.js";
import type { GatewayCallOptions } from "../gateway-types.js";
import type { GatewayClient, GatewayError, MethodRequest } from "../plugin.js";
import { failure, type Reply, replyOnce } from "./answer.js";
import { logAndThrow, MethodRun, type MethodSetting } from "./method-run.js";
import { type Method, methodSlot } from "./methods.js";
import { Operations } from "./operations.js";

/** Who is calling. */
export interface Origin extends GatewayCallOptions {
  readonly scopes: readonly Scope[];
  readonly client: GatewayClient | null;
  readonly headers?: CallOptions["headers"];
}

export interface IncomingCall {
  readonly id: string;
  readonly method: string;
  readonly params?: unknown;
}

/** For host work that wants the core's admission and deadline, and reaches no plugin by itself. */
export const NO_PLUGIN: Selection = { generations: [] };

/** Takes a call from any transport to its operation or method, and answers it exactly once. */
export class Dispatcher {
  readonly operations: Operations;
  readonly #registry: Registry;
  readonly #setting: MethodSetting;

  constructor(registry: Registry, timeoutMs: number) {
    this.operations = new Operations(registry);
    this.#registry = registry;
    const context = Object.freeze({ getRuntimeConfig: () => registry.config });
    this.#setting = { secrets: registry.secrets, context, timeoutMs };
  }

  advertisedMethods(): Entry<Method>[] {
    return this.#registry.view(methodSlot).entries.filter(({ value }) => value.advertise);
  }

  dispatch(incoming: IncomingCall, origin: Origin, send: Reply): void {
    const { secrets } = this.#setting;
    const reply = replyOnce(send, incoming.method, secrets);
    const fail = (error: unknown): void => reply(failure(error, secrets), { cause: error });
    try {
      this.#start(incoming, origin, reply).catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  call(method: string, params: unknown, options: GatewayCallOptions = {}): Promise<unknown> {
    const origin: Origin = {
      ...options,
      scopes: options.scopes ?? ["operator.admin"],
      ownerId: options.ownerId ?? (options.scopes ? undefined : MAIN_OWNER),
      client: null,
    };
    return new Promise((resolve, reject) => {
      this.dispatch({ id: randomUUID(), method, params }, origin, (answer, thrown) => {
        if (answer.ok) resolve(answer.payload);
        else reject(asHoldfastError(answer.error, thrown));
      });
    });
  }

  #start(incoming: IncomingCall, origin: Origin, reply: Reply): Promise<void> {
    const { id, method } = incoming;
    const params = incoming.params ?? {};
    if (!isPlainObject(params)) throw invalidRequest("params must be an object.");

    const { signal, caller, headers } = origin;
    const options = { label: method, signal, caller, headers, timeoutMs: this.#setting.timeoutMs };
    const operation = this.operations.get(method);
    if (operation) return this.#runOperation(operation, params, origin, options, reply);
    return this.#runMethod({ id, method, params }, origin, options, reply);
  }

  #runMethod(
    request: MethodRequest,
    { scopes, client }: Origin,
    options: CallOptions,
    reply: Reply,
  ): Promise<void> {
    // The scope is checked in here, since a parked call may wake to a method that needs another.
    const select = (): Entry<Method> => {
      const entry = this.#registry.lookup(methodSlot, request.method);
      if (!entry) throw unknownMethod(request.method);
      if (!hasScope(scopes, entry.value.scope)) throw missingScope(entry.value.scope);
      return entry;
    };
    return this.#registry.run(select, options, ({ value }, call) =>
      MethodRun.start(new MethodRun(this.#setting, request, client, call, reply), value),
    );
  }

  #runOperation(
    operation: Operation,
    params: unknown,
    { scopes, ownerId, client, caller }: Origin,
    options: CallOptions,
    reply: Reply,
  ): Promise<void> {
    if (!hasScope(scopes, operation.scope)) throw missingScope(operation.scope);
    return this.#registry.run(
      () => NO_PLUGIN,
      options,
      async (_none, call) => {
        await this.operations.checkParams(operation, params);
        call.throwIfAborted();
        const context = { scopes, ownerId, connId: client?.connId, signal: call.signal, caller };
        try {
          reply({ ok: true, payload: await operation.handler(params as never, context) });
        } catch (error) {
          const { name, callerMistakes } = operation;
          logAndThrow({ name, logger: this.#registry.logger }, blameCaller(error, callerMistakes));
        }
      },
    );
  }
}

function asHoldfastError(error: GatewayError, thrown?: { cause: unknown }): HoldfastError {
  const { code, message, details, retryable } = error;
  return new HoldfastError(code, message, {
    ...thrown,
    retryable,
    details: details === undefined || isPlainObject(details) ? details : { value: details },
  });
}
