import { commandChecks } from "./commands.js";
import { fileChecks } from "./files.js";
import { lifecycleChecks } from "./lifecycle.js";
import type { Checks } from "./trial.js";

export const checks: Checks = { ...commandChecks, ...fileChecks, ...lifecycleChecks };
