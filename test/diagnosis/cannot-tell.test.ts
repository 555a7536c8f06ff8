// A cause whose evidence is missing is neither found nor ruled out, and `explain` lists it.
import { expect, it } from "vitest";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { aPod, aSnapshot, behavior, blind, container, FORBIDDEN, pods, utilization, WEB } from "./fixtures.ts";

function unchecked(options, because) {
  const { arithmetic } = diagnose(aSnapshot(options), { withArithmetic: true });
  return arithmetic.unchecked.filter((rule) => rule.because.includes(because)).map(({ reason }) => reason);
}

it.each([
  [
    "pods are not known",
    { pods: FORBIDDEN },
    [
      "PodsUnschedulable",
      "PodsRestarting",
      "NoReadyPods",
      "HeldByNonServingPods",
      "ForeignPods",
      "MissingRequest",
      "PodMetricsMissing",
      "ExtraPodsCounted",
      "ResizePending",
      "ThrottledNotScaling",
    ],
  ],
  ["no history", {}, ["ReplicasOverwritten", "Overshoot", "Flapping"]],
  ["samples are not known", { containers: [WEB, container("agent", { cpu: "1" })] }, ["SidecarSkew", "UnevenLoad"]],
  [
    "load needs are not known",
    {
      asked: 10,
      metrics: [utilization(70), utilization(70, "memory")],
      levels: [70],
      hpa: { behavior: behavior() },
      selected: [...pods(10), aPod("done", { phase: "Succeeded" })],
    },
    ["HeldByNonServingPods", "ScaleUpBlocked", "HeldByMemory", "CappedAtMax"],
  ],
])("where %s", (because, options, reasons) => {
  expect(unchecked(options, because)).toEqual(reasons);
});

it("rules out what cannot apply, whatever is missing", () => {
  expect(unchecked({ asked: 1, hpa: { min: 1 }, status: blind("timeout"), source: "watch" }, "")).toEqual([]);
});
