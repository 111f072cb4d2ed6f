import { HoldfastError, type Json, jsonProblem } from "@holdfast/registry-core";
import { DATA_LIMITS } from "../limits.js";
import type { RunData } from "../types/port.js";

export function createData(): RunData {
  const namespaces = new Map<string, { json: string; bytes: number }>();
  let totalBytes = 0;

  function get(namespace: string): Json | undefined {
    const entry = namespaces.get(namespace);
    return entry && (JSON.parse(entry.json) as Json);
  }

  function set(namespace: string, value: Json): void {
    if (typeof namespace !== "string" || namespace === "") {
      throw new HoldfastError(
        "PIPELINE_DATA_INVALID",
        "A data namespace must be a non-empty text.",
      );
    }
    const problem = jsonProblem(value, DATA_LIMITS);
    if (problem?.startsWith("is larger")) throw overLimit();
    if (problem) throw new HoldfastError("PIPELINE_DATA_INVALID", `The data ${problem}.`);

    const json = JSON.stringify(value);
    const bytes = Buffer.byteLength(namespace) + Buffer.byteLength(json);
    const newTotal = totalBytes - (namespaces.get(namespace)?.bytes ?? 0) + bytes;
    if (newTotal > DATA_LIMITS.bytes) throw overLimit();
    namespaces.set(namespace, { json, bytes });
    totalBytes = newTotal;
  }

  return { reader: Object.freeze({ get }), writer: Object.freeze({ get, set }) };
}

function overLimit(): HoldfastError {
  const problem = `The data of one run may take at most ${DATA_LIMITS.bytes} bytes.`;
  return new HoldfastError("PIPELINE_DATA_LIMIT", problem);
}
