import { stripVTControlCharacters } from "node:util";
import type { Reporter, TestModule } from "vitest/node";

/** Ends a run with one line for each test that failed, since often only the end of a CI log is seen. */
export class FailureList implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    for (const test of modules.flatMap((module) => [...module.children.allTests("failed")])) {
      const cause = stripVTControlCharacters(test.result().errors?.[0]?.message ?? "").replace(/\s+/g, " ");
      console.error(`Failed: ${test.module.relativeModuleId}: ${test.name}: ${cause.slice(0, 200)}`);
    }
  }
}
