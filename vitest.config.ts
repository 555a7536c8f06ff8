import { defineConfig } from "vitest/config";
import { FailureList } from "./test/failure-list.ts";

// The tests mostly wait for controllers, so many run at once and each may wait long.
const ON_A_CONTROL_PLANE = { maxConcurrency: 200, testTimeout: 300_000, hookTimeout: 180_000 };

// Real kubelets take their time, and the operator has its default grace of three minutes.
const ON_REAL_NODES = { maxConcurrency: 200, testTimeout: 1_200_000, hookTimeout: 900_000 };

// These stage scores of workloads at once, on periods of a few seconds. Beside another file's control plane, their
// controllers fall behind, and the situation is no longer the one that the test is about.
const CROWDED = ["e2e/scenarios.test.ts", "e2e/over-time.test.ts", "e2e/motion.test.ts", "e2e/demo.test.ts"];

export default defineConfig({
  test: {
    // Each e2e file runs a control plane of its own, and two are what two cores carry.
    maxWorkers: 2,
    reporters: ["default", new FailureList()],
    projects: [
      { test: { name: "unit", include: ["test/**/*.test.ts"], testTimeout: 60_000 } },
      { test: { name: "on-call", include: ["e2e/on-call/*.check.ts"], testTimeout: 300_000, hookTimeout: 180_000 } },
      { test: { name: "mutations", include: ["e2e/mutations/*.check.ts"] } },
      { test: { name: "upgrade", include: ["e2e/upgrade/*.check.ts"], testTimeout: 300_000, hookTimeout: 300_000 } },
      { test: { name: "image", include: ["e2e/image/*.check.ts"], testTimeout: 300_000, hookTimeout: 600_000 } },
      { test: { name: "confinement", include: ["e2e/node/confinement/*.check.ts"], testTimeout: 60_000 } },
      { test: { name: "node", include: ["e2e/node/*.check.ts"], ...ON_REAL_NODES } },
      { test: { name: "kind", include: ["e2e/kind/*.check.ts"], ...ON_REAL_NODES } },
      { test: { name: "browser", include: ["browser/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000 } },
      { test: { name: "e2e", include: ["e2e/**/*.test.ts"], exclude: CROWDED, ...ON_A_CONTROL_PLANE } },
      {
        test: {
          name: "e2e-alone",
          include: CROWDED,
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
          ...ON_A_CONTROL_PLANE,
        },
      },
    ],
  },
});
