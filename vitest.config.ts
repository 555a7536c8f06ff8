import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Each e2e file runs a control plane of its own, and two are what two cores carry.
    maxWorkers: 2,
    projects: [
      { test: { name: "unit", include: ["test/**/*.test.ts"], testTimeout: 60_000 } },
      { test: { name: "on-call", include: ["e2e/on-call/*.check.ts"], testTimeout: 300_000, hookTimeout: 180_000 } },
      { test: { name: "upgrade", include: ["e2e/upgrade/*.check.ts"], testTimeout: 300_000, hookTimeout: 300_000 } },
      { test: { name: "image", include: ["e2e/image/*.check.ts"], testTimeout: 300_000, hookTimeout: 600_000 } },
      { test: { name: "browser", include: ["browser/**/*.test.ts"], testTimeout: 60_000, hookTimeout: 60_000 } },
      {
        test: {
          name: "e2e",
          include: ["e2e/**/*.test.ts"],
          // The tests mostly wait for controllers, so many run at once and each may wait long.
          maxConcurrency: 200,
          testTimeout: 300_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
