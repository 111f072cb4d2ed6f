import {
  HoldfastError,
  isHoldfastError,
  type Json,
  messageOf,
  type Registry,
  type Replicas,
  replicasPort,
} from "@holdfast/registry-core";

const PATIENCE_MS = 30_000;

/** The id is `others` if the store is down, so that they could be neither listed nor asked. */
export type ReplicaOutcome =
  | { id: string; ok: true; result: Json }
  | { id: string; ok: false; code: string; message: string };

export interface OnReplicas {
  /** Only from a host that is a replica. Its own outcome comes first. */
  replicas?: ReplicaOutcome[];
}

export interface ReplicatedChange<Request, Result> {
  /** The name of its operation. */
  topic: string;
  /** Makes the change on the replica that is asked for it. */
  here: (request: Request) => Promise<Result>;
  /** What `replicas` shows of a result. */
  summary: (result: Result) => Json;
  /**
   * For a change that `here` stores: the others are told only the plugin's id, once it has worked,
   * and take the rest from the store. Otherwise each runs `here`, whatever the outcome here was.
   */
  stored?: {
    pluginOf: (request: Request) => string;
    follow: (pluginId: string) => Promise<Json>;
  };
}

/** Gives an operation's handler that waits for every replica, and reports each one's outcome. */
export function onEveryReplica<Request, Result extends object>(
  registry: Registry,
  { topic, here, summary, stored }: ReplicatedChange<Request, Result>,
): (request: Request) => Promise<Result & OnReplicas> {
  const replicas = registry.findPort(replicasPort);
  if (!replicas) return here;
  const { id } = replicas;

  replicas.answer(topic, async (question) => {
    try {
      if (stored) return await stored.follow(question as string);
      return summary(await here(question as Request));
    } catch (error) {
      const { code, message } = failureOf(registry, error);
      throw new HoldfastError(code, message);
    }
  });

  return async (request) => {
    const question = stored ? stored.pluginOf(request) : (request as Json);
    const others = (): Promise<ReplicaOutcome[]> => askOthers(registry, replicas, topic, question);
    const result = await here(request).catch(async (error: unknown) => {
      if (stored || !isHoldfastError(error)) throw error;
      const outcomes = [{ id, ...failureOf(registry, error) }, ...(await others())];
      const { code, problem, remedy, pluginId, field, retryable } = error;
      const details = { ...error.details, replicas: outcomes };
      const options = { remedy, pluginId, field, retryable, details, cause: error };
      throw new HoldfastError(code, problem, options);
    });
    const own: ReplicaOutcome = { id, ok: true, result: summary(result) };
    return { ...result, replicas: [own, ...(await others())] };
  };
}

async function askOthers(
  registry: Registry,
  replicas: Replicas,
  topic: string,
  question: Json,
): Promise<ReplicaOutcome[]> {
  try {
    const replies = await replicas.ask(topic, question, { timeoutMs: PATIENCE_MS });
    return replies.flatMap((reply): ReplicaOutcome[] => {
      if (reply.ok) return [{ id: reply.from, ok: true, result: reply.value }];
      const { from: id, code, message } = reply;
      // A command that has joined for a moment runs no plugins.
      return code === "REPLICA_NO_HANDLER" ? [] : [{ id, ok: false, code, message }];
    });
  } catch (error) {
    return [{ id: "others", ...failureOf(registry, error) }];
  }
}

function failureOf(
  { secrets }: Registry,
  error: unknown,
): { ok: false; code: string; message: string } {
  const code = isHoldfastError(error) ? error.code : "FAILED";
  return { ok: false, code, message: secrets.redact(messageOf(error)) };
}
