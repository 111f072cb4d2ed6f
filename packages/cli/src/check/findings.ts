import { FLAT_API_RECORD } from "@holdfast/host";
import type { Diagnostic, Problem, Secrets } from "@holdfast/registry-core";
import { type Finding, type Job, type Place, placeFrom } from "./protocol.js";

const MOST_PER_CODE = 200;
const LONGEST_MESSAGE = 2000;
const GRANT_CODES = ["GRANT_MISSING", "HOOK_NOT_ALLOWED"];
/** The leak tracker reports these with their lines. */
const SWEPT_CODES = ["LEFTOVER_TIMER", "LEFTOVER_LISTENER"];
/** The host takes these lightly, but something that the plugin asked for is not done. */
const FAULT_CODES = ["CLEANUP_TIMEOUT", "UNKNOWN_HOOK", "UNSUPPORTED_REGISTRATION"];
/** Both the source and the run show these, in different words. */
const FOUND_TWICE = ["GRANT_MISSING", "UNSUPPORTED_REGISTRATION"];
const THROWN_CODES = ["EVALUATION_FAILED", "REGISTER_FAILED", "INVALID_PLUGIN", "SERVICE_FAILED"];
const PLACE_IN_MESSAGE = /(?:^|at )((?:\/|[A-Za-z]:\\)[^\n"]*?:\d+:\d+)/;

/** Decides how grave each problem is, and passes it on once, with no secret in it. */
export class Findings {
  secrets: Secrets | undefined;
  /** Whether the plugin runs with stand-ins for what the host lacks. */
  hasStandIns = false;
  readonly #job: Job;
  readonly #lastFlatDay: string;
  readonly #send: (finding: Finding) => void;
  readonly #seen = new Map<string, Set<string>>();

  constructor(job: Job, lastFlatDay: string, send: (finding: Finding) => void) {
    this.#job = job;
    this.#lastFlatDay = lastFlatDay;
    this.#send = send;
  }

  add(level: Finding["level"], problem: Problem, place?: Place): void {
    const { code, field } = problem;
    const seen = this.#seen.get(code) ?? new Set();
    this.#seen.set(code, seen);
    const key = `${place?.file}:${place?.line} ${FOUND_TWICE.includes(code) ? "" : problem.message}`;
    if (seen.has(key) || seen.size >= MOST_PER_CODE) return;
    seen.add(key);
    const message = this.#safe(problem.message);
    const remedy = problem.remedy && this.#safe(problem.remedy);
    this.#send({ level, code, ...place, message, field, remedy });
  }

  /** An error that the plugin's code threw. */
  addFailure(problem: Problem, place: Place | undefined): void {
    if (!this.hasStandIns) return this.add("error", problem, place);
    const remedy = "This may only follow from what the host lacks. Settle that, and check again.";
    this.add("warning", { ...problem, remedy }, place);
  }

  /** Without `--config` nobody has been asked for the grant, so its lack is no fault. */
  addMissingGrant(problem: Problem, place: Place | undefined): void {
    this.add(this.#job.hasConfig ? "error" : "warning", problem, place);
  }

  addFlatCall(name: string, place: Place | undefined): void {
    const namespaces: Record<string, string> = FLAT_API_RECORD.namespaces;
    const day = this.#lastFlatDay;
    const isOver = new Date().toISOString().slice(0, 10) > day;
    const message = `api.${name} is deprecated, and ${isOver ? "stopped" : "stops"} working after ${day}.`;
    const remedy = `Use api.${namespaces[name]}.${name}; "holdfast migrate" makes the change.`;
    this.add(
      isOver ? "error" : "warning",
      { code: "DEPRECATED_API", field: name, message, remedy },
      place,
    );
  }

  /** What the host has said of the plugin. */
  addDiagnostic(diagnostic: Diagnostic, caller?: Place): void {
    const { level, code, field = "", registrar, degrades } = diagnostic;
    const named = PLACE_IN_MESSAGE.exec(diagnostic.message)?.[1];
    const place = placeFrom(named) ?? caller;
    if (code === "DEPRECATED_API") return this.addFlatCall(field, place);
    if (level === "info" || SWEPT_CODES.includes(code)) return;
    if (GRANT_CODES.includes(code) && degrades) return this.addMissingGrant(diagnostic, place);

    const text = named ? withoutPlace(diagnostic.message, named) : diagnostic.message;
    const problem = { ...diagnostic, message: registrar ? `${registrar}: ${text}` : text };
    if (code === "INVALID_PLUGIN_CONFIG" && !this.#job.hasConfig) {
      problem.remedy = `The plugin needs settings: set ${field} in a file, and pass it with --config.`;
    }
    if (THROWN_CODES.includes(code)) return this.addFailure(problem, place);
    const isFault = level === "error" || degrades || FAULT_CODES.includes(code);
    this.add(isFault ? "error" : "warning", problem, place);
  }

  #safe(text: string): string {
    return (this.secrets?.redact(text) ?? text).slice(0, LONGEST_MESSAGE);
  }
}

function withoutPlace(message: string, place: string): string {
  return message.replace(` at ${place}`, "").replace(`${place}: `, "").replace(place, "It");
}
