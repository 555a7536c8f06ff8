// Plays every scenario at once under one operator, which runs as a pod at its default flags.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { type Prometheus, startPrometheus } from "../../alerts/prometheus.ts";
import type { KubeObject } from "../../harness/api.ts";
import { eventually } from "../../harness/eventually.ts";
import { isAlarm, mismatches } from "../../scenarios/expectation.ts";
import { installOperator, kubectl, operatorPod, type RealCluster } from "../real-cluster.ts";
import { CRASH_LOOPS } from "./crash-loops.ts";
import { KUBELETS } from "./kubelets.ts";
import { outsiderKubeconfig } from "./outsider.ts";
import { REQUESTS } from "./requests.ts";
import type { Scenario } from "./scenario.ts";
import { SOUND } from "./sound.ts";
import { Stage } from "./stage.ts";

const SCENARIOS = [...CRASH_LOOPS, ...KUBELETS, ...REQUESTS, ...SOUND].filter(
  ({ name }) => name === (process.env.SCENARIO || name),
);
const FAULTY = SCENARIOS.filter(({ expected }) => isAlarm(expected));
const QUIET = SCENARIOS.filter(({ expected, otherFaults }) => !isAlarm(expected) && !otherFaults);

export function playScenarios(startCluster: () => Promise<RealCluster>) {
  let cluster: RealCluster;
  let prometheus: Prometheus;
  let stages: Stage[] = [];

  const operatorLog = () => kubectl(cluster, "--namespace=hpa-health", "logs", "deployment/hpa-health");

  /** A test for each scenario, whose failure shows the verdicts so far. */
  function eachOf(scenarios: Scenario[], title: string, test: (stage: Stage) => unknown) {
    it.concurrent.each(scenarios.map(({ name }) => name))(`%s ${title}`, async (name) => {
      const stage = stages.find(({ namespace }) => namespace === name)!;
      try {
        await test(stage);
      } catch (error) {
        throw new Error(`${(error as Error).message}\n${stage.timeline()}`, { cause: error });
      } finally {
        stage.save();
      }
    });
  }

  beforeAll(async () => {
    assert(SCENARIOS.length > 0, `there is no scenario ${process.env.SCENARIO}`);
    cluster = await startCluster();
    await installOperator(cluster);
    prometheus = await startPrometheus(cluster.sandbox, await cluster.operatorUrl());

    const outsider = await outsiderKubeconfig(cluster);
    const spares = [...cluster.spareNodes];
    stages = SCENARIOS.map((scenario) => new Stage(cluster, scenario, outsider, scenario.ownNode && spares.pop()));
    Stage.record(cluster, stages);
    for (const stage of stages) await stage.setUp();
  });
  afterAll(async () => {
    if (!cluster) return;
    writeFileSync(join(cluster.output, "operator.log"), await operatorLog().catch(String));
    await cluster.stop();
  });

  describe("at the same time", () => {
    eachOf(SCENARIOS, "gets its verdict", async (stage) => {
      await stage.scenario.story?.(stage);
      await stage.reaches(stage.scenario.expected);
    });
  });

  describe("over the whole run", () => {
    eachOf(SCENARIOS, "has had no wrong finding", ({ scenario: { expected, otherFaults = [], never }, statuses }) => {
      const findings = statuses().flatMap(({ status }): KubeObject[] => status.findings);
      const faults = [expected.reason, ...otherFaults];
      expect(findings.filter(({ reason, severity }) => severity !== "info" && !faults.includes(reason))).toEqual([]);
      const texts = findings.flatMap(({ message, fix, patch }) => [message, fix, patch?.body ?? ""]);
      if (never) expect(texts.filter((text) => never.test(text))).toEqual([]);
    });

    eachOf(FAULTY, "has stayed reported", ({ statuses }) => {
      const alarms = statuses().map(({ status }) => isAlarm(status));
      expect(alarms.slice(alarms.indexOf(true))).not.toContain(false);
    });

    eachOf(FAULTY, "is named by check, without an operator", async (stage) => {
      const { code, status } = await stage.check();
      expect(mismatches(status, stage.scenario.expected), status.message).toEqual([]);
      expect(code).toBe(1);
    });

    // The rules' `for` times are shortened. The real ones would run out too, if no timer ever starts again.
    eachOf(FAULTY, "fires an alert, whose timer has never started again", async ({ namespace }) => {
      const firing = `ALERTS{namespace="${namespace}", alertstate="firing"}`;
      const starts = `changes(ALERTS_FOR_STATE{namespace="${namespace}"}[1h])`;
      await eventually(async () => expect(await prometheus.query(firing)).not.toEqual([]));
      expect(await prometheus.query(`${firing} and on (alertname) ${starts} == 0`)).not.toEqual([]);
    });

    eachOf(QUIET, "has fired no alert", async ({ namespace }) => {
      expect((await prometheus.everFired()).filter((alert) => alert.endsWith(` ${namespace}`))).toEqual([]);
    });

    it("the operator has neither restarted nor complained", async () => {
      expect((await operatorPod(cluster.api)).status.containerStatuses).toMatchObject([
        { ready: true, restartCount: 0 },
      ]);
      const lines = (await operatorLog()).trim().split("\n");
      expect(lines.filter((line) => JSON.parse(line).level !== "info")).toEqual([]);
    });
  });
}
