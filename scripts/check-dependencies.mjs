import { dependencyViolations } from "./dependency-rule.mjs";

const violations = dependencyViolations();
for (const violation of violations) console.error(violation);
if (violations.length > 0) process.exit(1);
console.log("The dependency rule holds.");
