// What tune's advice is worth on a week that it has not seen, and what it costs to get. No advice counts as 1.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { averageValue, container, cpu, deployment, externalMetric, hpa } from "../e2e/harness/manifests.ts";
import { webDeployment } from "../test/tuning/example.ts";
import { percentile, type Run } from "./report.ts";
import { caseOf, geometricMean, type Trace, tracesIn } from "./traces.ts";

type Report = Run["report"];

const isOverloadedMore = ({ today, proposed }: any) => proposed.hoursAboveCeiling > 1.1 * today.hoursAboveCeiling + 0.1;

export async function tuning({ report, traces: folder }: Run): Promise<undefined> {
  const cwd = mkdtempSync(join(tmpdir(), "hpa-health-bench-"));
  const traces = tracesIn(folder);
  for (const measure of [measureSettings, measureSizes, measureWorkers]) measure(cwd, traces, report);
  rmSync(cwd, { recursive: true });
}

export function measureSettings(cwd: string, traces: Trace[], report: Report) {
  const ratios = { cheaper: [] as number[], calmer: [] as number[], calmerCost: [] as number[] };
  const seconds: number[] = [];
  let [harmed, atRisk] = [0, 0];
  for (const trace of traces) {
    for (const target of [50, 65]) {
      const objects = [webDeployment(), hpa({ min: 2, max: 150, metrics: [cpu(target)] })];
      const one = caseOf(cwd, trace, 5.3, objects, ["--startup=75s"]);
      const advice = one.firstWeek();
      const unseen = Object.fromEntries(advice.options.map((option: any) => [option.goal, one.unseen(option)]));
      // No reversals at all count as one, which keeps the geometric mean above zero.
      const ratio = (goal: string, measure: string) =>
        (unseen[goal]?.proposed[measure] || 1) / (unseen[goal]?.today[measure] || 1);
      ratios.cheaper.push(ratio("cheaper", "replicaHours"));
      ratios.calmer.push(ratio("calmer", "reversals"));
      ratios.calmerCost.push(ratio("calmer", "replicaHours"));
      harmed += Object.values(unseen).filter(isOverloadedMore).length;
      atRisk += Number(advice.atRisk);
      seconds.push(one.cpuSecondsOfTuning());
      report(`${trace.name} at ${target}%: cheaper's replica-hours`, ratios.cheaper.at(-1)!, "x");
      report("  calmer's reversals", ratios.calmer.at(-1)!, "x");
    }
  }
  report("cheaper: replica-hours on the unseen week, geometric mean", geometricMean(ratios.cheaper), "x");
  report("calmer: reversals", geometricMean(ratios.calmer), "x");
  report("calmer: replica-hours", geometricMean(ratios.calmerCost), "x", 1);
  report("cases at risk, which get neither", atRisk, "");
  report("options that were overloaded for longer", harmed, "", 0);
  report("CPU for tuning 14 days, median", percentile(seconds, 0.5), "s", 2);
  report("CPU for tuning 14 days, slowest", Math.max(...seconds), "s");
}

/** Advice on the same week is taken again and again, and this many steps must bring it to rest. */
const MOST_STEPS = 8;

export function measureSizes(cwd: string, traces: Trace[], report: Report) {
  const ratios = { oneStep: [] as number[], atRest: [] as number[] };
  let [harmed, mostSteps] = [0, 0];
  for (const trace of traces) {
    for (const [min, request] of [
      [3, "2000m"],
      [10, "1000m"],
    ] as const) {
      const containers = [container("web", { cpu: request, memory: "1Gi" })];
      const objects = [deployment({ replicas: min, containers }), hpa({ min, max: 30 })];
      const one = caseOf(cwd, trace, 0.53, objects, ["--startup=75s"]);
      const today = one.secondWeek();
      const steps: any[] = [];
      while (steps.length < MOST_STEPS && one.takeAdvice()) steps.push(one.secondWeek());
      ratios.oneStep.push((steps[0] ?? today).coreHours / today.coreHours);
      ratios.atRest.push((steps.at(-1) ?? today).coreHours / today.coreHours);
      harmed += Number(steps.some((proposed) => isOverloadedMore({ today, proposed })));
      mostSteps = Math.max(mostSteps, steps.length);
      report(`${trace.name} on ${min} × ${request}: core-hours after one step`, ratios.oneStep.at(-1)!, "x");
      report(`  at rest, after ${steps.length} steps`, ratios.atRest.at(-1)!, "x");
    }
  }
  report(
    "oversized: core-hours on the unseen week after one step, geometric mean",
    geometricMean(ratios.oneStep),
    "x",
    0.55,
  );
  report("oversized: at rest", geometricMean(ratios.atRest), "x", 0.3);
  report("oversized: most steps until rest", mostSteps, "", MOST_STEPS - 1);
  report("oversized: cases that were overloaded for longer at any step", harmed, "", 0);
}

const BUSY_PODS = 8;
const WORKERS = [
  { service: 1, threshold: 5, maxWait: 120 },
  { service: 0.2, threshold: 10, maxWait: 120 },
  { service: 8, threshold: 5, maxWait: 300 },
];

/** The workers are simulated; only the shapes of their arrivals are real. */
export function measureWorkers(cwd: string, traces: Trace[], report: Report) {
  const [ratios, seconds]: number[][] = [[], []];
  let late = 0;
  for (const trace of traces) {
    for (const { service, threshold, maxWait } of WORKERS) {
      const metrics = [externalMetric("jobs", averageValue(String(threshold)))];
      const flags = ["--startup=60s", `--service-time=${service}s`, `--max-wait=${maxWait}s`];
      const one = caseOf(cwd, trace, BUSY_PODS / service, [webDeployment(), hpa({ min: 1, max: 100, metrics })], flags);
      const [option] = one.firstWeek().options;
      const unseen = option && one.unseen(option);
      ratios!.push(option?.goal === "cheaper" ? unseen.proposed.replicaHours / unseen.today.replicaHours : 1);
      late += Number(
        Boolean(unseen) && unseen.proposed.waitP95Seconds > Math.max(maxWait, unseen.today.waitP95Seconds),
      );
      if (service === 1) seconds!.push(one.cpuSecondsOfTuning());
      report(`${trace.name}, ${service}s a message: cheaper's replica-hours`, ratios!.at(-1)!, "x");
    }
  }
  report("workers: replica-hours on the unseen week, geometric mean", geometricMean(ratios!), "x", 0.4);
  report("workers: cases that waited longer than both their limit and today", late, "", 0);
  report("workers: CPU for tuning 14 days, median", percentile(seconds!, 0.5), "s");
}
