import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Tests import our packages as source; only those that run the command or the dashboard need a build.
const conditions = ["holdfast-source", "node"];

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  // Node 20 cannot parse `using`.
  oxc: { target: "node20" },
  test: {
    include: ["{packages,plugins,examples,docs,scripts,test-support}/**/*.test.ts"],
    // Much of the time goes on waiting for child processes, so two cores can take two files.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    execArgv: ["--expose-gc"],
    // Limits against a hang, not measurements: speed belongs to the benchmark.
    testTimeout: 60_000,
    hookTimeout: 180_000,
  },
});
