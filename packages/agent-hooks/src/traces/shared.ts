import type { Json, Replicas } from "@holdfast/registry-core";
import { LATEST, type TraceLog } from "./log.js";
import type { Trace } from "./types.js";

const FIND = "traces.find";
const FIND_MS = 2000;

/** `TraceLog.find` over all replicas, since a trace stays where its call ran. */
export function sharedTraces(replicas: Replicas, own: TraceLog): (id?: string) => Promise<Trace[]> {
  replicas.answer(FIND, (id) => own.find((id as string | null) ?? undefined) as unknown as Json);

  return async (id) => {
    const here = own.find(id);
    if (id !== undefined && here.length > 0) return here;
    const replies = await replicas.ask(FIND, id ?? null, { timeoutMs: FIND_MS }).catch((error) => {
      if (id !== undefined) throw error;
      return [];
    });
    const elsewhere = replies.flatMap((reply) =>
      reply.ok ? (reply.value as unknown as Trace[]) : [],
    );
    const all = [...here, ...elsewhere].sort((a, b) => b.startedAt - a.startedAt);
    return id === undefined ? all.slice(0, LATEST) : all;
  };
}
