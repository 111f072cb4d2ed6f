import { isHoldfastError, isPlainObject } from "@holdfast/registry-core";
import type { InstanceCall } from "../instances-port.js";
import type {
  Config,
  Disposition,
  DispositionUpdate,
  FileOrganization,
  OrganizationUpdate,
  PostSaveResult,
  PostSaveStepResult,
} from "../types/plugins.js";
import { mistake } from "./errors.js";
import { snapshotJson } from "./results.js";
import type { OwnerOrganization } from "./types.js";

const MALFORMED = "PROCESSING_RESULT_INVALID";
const MAX_RESULTS_BYTES = 64 * 1024;
/** Lowest first. */
const DISPOSITIONS: readonly unknown[] = ["pass", "block", "delete"];

export interface Checked {
  result: Pick<PostSaveStepResult, keyof PostSaveResult>;
  lists: Partial<FileOrganization>;
}

export function nextDisposition(current: Disposition, update?: DispositionUpdate): Disposition {
  if (!update) return current;
  const isHigher = DISPOSITIONS.indexOf(update.value) > DISPOSITIONS.indexOf(current);
  return isHigher || update.mode === "replace" ? update.value : current;
}

export async function checkedResult(
  call: InstanceCall,
  returned: unknown,
  owner: OwnerOrganization,
): Promise<Checked> {
  if (!isPlainObject(returned)) throw mistake(call, "PLUGIN_RESULT", "returned no object");
  const { disposition, organization, details, ...others } = returned;
  const [unknown] = definedKeys(others);
  if (unknown) throw mistake(call, "PLUGIN_RESULT", `returned the unknown key "${unknown}"`);

  const result = {
    ...(disposition !== undefined && { disposition: checkedDisposition(call, disposition) }),
    ...(details !== undefined && { details: checkedDetails(call, details) }),
  };
  if (organization === undefined) return { result, lists: {} };

  const lists = await owner.resolve(organization).catch((error: unknown) => {
    if (!isHoldfastError(error) || !["INVALID_INPUT", "FORBIDDEN"].includes(error.code)) {
      throw error;
    }
    throw mistake(call, MALFORMED, `returned a bad organization (${error.problem})`);
  });
  return { result: { ...result, organization: idsOf(lists) }, lists };
}

export function assertFits(call: InstanceCall, results: readonly PostSaveStepResult[]): void {
  if (Buffer.byteLength(JSON.stringify(results)) <= MAX_RESULTS_BYTES) return;
  throw mistake(call, MALFORMED, `took the results of its run past ${MAX_RESULTS_BYTES} bytes`);
}

function checkedDisposition(call: InstanceCall, update: unknown): Required<DispositionUpdate> {
  const { value, mode = "escalate", ...others } = isPlainObject(update) ? update : {};
  const isMode = mode === "escalate" || mode === "replace";
  if (isMode && DISPOSITIONS.includes(value) && definedKeys(others).length === 0) {
    return { value: value as Disposition, mode };
  }
  const shape = '{ value: "pass" | "block" | "delete", mode?: "escalate" | "replace" }';
  throw mistake(call, "PLUGIN_RESULT", `returned a disposition that is not ${shape}`);
}

function checkedDetails(call: InstanceCall, details: unknown): Config {
  const copy = snapshotJson(details);
  if (isPlainObject(copy)) return call.mask(copy);
  throw mistake(call, MALFORMED, "returned details that are no JSON object");
}

function idsOf({ tags, collections }: Partial<FileOrganization>): OrganizationUpdate {
  return {
    ...(tags && { tagIds: tags.map(({ id }) => id) }),
    ...(collections && { collectionIds: collections.map(({ id }) => id) }),
  };
}

function definedKeys(object: Record<string, unknown>): string[] {
  return Object.keys(object).filter((key) => object[key] !== undefined);
}
