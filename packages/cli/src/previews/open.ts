import { existsSync } from "node:fs";
import type {
  ForkProgress,
  OpenInput,
  OpenResult,
  PlanOptions,
  PreviewPlan,
  PreviewsService,
} from "@holdfast/previews";
import { interruptSignal } from "../interrupt.js";
import { print, printJson, withProgress } from "../output.js";
import {
  fieldsOf,
  hoursOf,
  invalid,
  pullOf,
  type PullOptions,
  sampleRateOf,
  variableOf,
  yardIdOf,
} from "./arguments.js";
import { deadlineOf, printReport, printWarnings, progressLabel } from "./report.js";
import { isServed, note, withPreviews, withPreviewsUnswept } from "./session.js";

export interface OpenOptions extends PullOptions {
  source?: string | undefined;
  sourceEnv?: string | undefined;
  yard?: string | undefined;
  forkServer?: string | undefined;
  forkServerEnv?: string | undefined;
  redact?: string[] | undefined;
  sampleRate?: string | undefined;
  ttlHours?: string | undefined;
  dryRun?: boolean | undefined;
}

type Forking<T> = (input: OpenInput, options: PlanOptions) => Promise<T>;

const MAX_TTL_HOURS = 336;

export async function open(options: OpenOptions): Promise<void> {
  const input = inputOf(options);
  const where = { workspace: options.workspace, ...sourceOf(options) };

  if (options.dryRun) {
    const plan = await withPreviewsUnswept(options, (previews) =>
      fork(previews, input, where, (...call) => previews.plan(...call)),
    );
    plan.warnings.push(...ttlWarnings(input));
    return options.json ? printJson(plan) : printPlan(plan);
  }

  const preview = await withPreviews(options, (previews) =>
    fork(previews, input, where, (...call) => previews.open(...call)),
  );
  preview.warnings.push(...ttlWarnings(input));
  if (options.json) printJson(preview);
  else printOpened(preview);
  if (!(await isServed(options))) {
    note("No host is running, so an expired preview goes at the next previews command or sweep.");
  }
}

function inputOf(options: OpenOptions): OpenInput {
  const { yard, redact, sampleRate, ttlHours } = options;
  return {
    ...pullOf(options),
    sourceYardId: yard === undefined ? undefined : yardIdOf(yard),
    redact: redact && fieldsOf(redact),
    sampleRate: sampleRate === undefined ? undefined : sampleRateOf(sampleRate),
    ttlHours: ttlHours === undefined ? undefined : hoursOf(ttlHours),
  };
}

function sourceOf(options: OpenOptions): PlanOptions {
  const source = options.source ?? variableOf(options.sourceEnv, "--source-env");
  const forkServer = options.forkServer ?? variableOf(options.forkServerEnv, "--fork-server-env");
  if (forkServer === undefined) return { source };
  if (/^\s*postgres(ql)?:/i.test(source ?? "")) return { source, sourceSettings: { forkServer } };
  const problem = "--fork-server goes with a --source that is a postgres:// URL.";
  throw invalid("forkServer", `${problem} A Yard has its forkServer in the config.`);
}

/** Runs an open or a dry run with progress. Ctrl+C cancels it, and waits for the fork's removal. */
async function fork<T>(
  previews: PreviewsService,
  input: OpenInput,
  where: PlanOptions,
  run: Forking<T>,
): Promise<T> {
  await checkSourceGiven(previews, input, where);
  const signal = interruptSignal();
  let progress: ForkProgress | undefined;
  const onProgress = (latest: ForkProgress): void => void (progress = latest);
  const label = (): string => (signal.aborted ? "Cancelling" : progressLabel(progress));
  return withProgress(label, run(input, { ...where, signal, onProgress }));
}

/** The service's own messages would name the fields of a REST call, not our options. */
async function checkSourceGiven(
  previews: PreviewsService,
  { sourceYardId }: OpenInput,
  { source, workspace }: PlanOptions,
): Promise<void> {
  if (source !== undefined && previews.settings().yards.has(source) && !existsSync(source)) {
    throw invalid("source", `There is no file ${source}. For that Yard, give --yard ${source}.`);
  }
  if (source !== undefined || sourceYardId !== undefined) return;
  const yards = (await previews.yards.list({ workspace })).filter((yard) => !yard.ephemeral);
  if (yards.some((yard) => yard.primary)) return;
  const choices = yards.map(({ id }) => `, or --yard ${id}`).join("");
  throw invalid("source", `The source is missing. Give --source with a file or a URL${choices}.`);
}

/** PV-11 forbids failing, but a mistyped lifetime should not pass in silence. */
function ttlWarnings({ ttlHours }: OpenInput): string[] {
  if (ttlHours === undefined) return [];
  if (!(ttlHours > 0 && Number.isFinite(ttlHours))) {
    return ["--ttl-hours is not a plain number above 0, so the default applies."];
  }
  return ttlHours > MAX_TTL_HOURS ? [`--ttl-hours was cut to the limit of ${MAX_TTL_HOURS}.`] : [];
}

function printPlan(plan: PreviewPlan): void {
  print(`This is the plan for ${plan.key}. Nothing was made.`);
  printReport(plan);
  printWarnings(plan.warnings);
}

function printOpened(preview: OpenResult): void {
  const { key, created, warnings, location } = preview;
  print(created ? `Opened a preview of ${key}.` : `${key} has a preview. Its deadline was moved.`);
  if (created) printReport(preview);
  printWarnings(warnings);
  print();
  print(`Expires:  ${deadlineOf(preview)}`);
  print(`Location: ${location}`);
}
