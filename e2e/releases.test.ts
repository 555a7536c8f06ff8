// Today's operator on a real control plane, against what the releases exported and stored.
import { afterAll, beforeAll, expect, test } from "vitest";
import { LATEST_RELEASE, RELEASES } from "../test/releases/releases.ts";
import { type KubeObject, pathOf } from "./harness/api.ts";
import type { Cluster } from "./harness/cluster.ts";
import type { Operator } from "./harness/operator.ts";
import { CORE, startScenarioCluster } from "./scenarios/index.ts";
import { Stage } from "./scenarios/stage.ts";

const core = (name: string) => CORE.find((scenario) => scenario.name === name)!;

let cluster: Cluster;
let operator: Operator;
/** A capped HPA for each release. */
let capped: Stage[];

beforeAll(async () => {
  cluster = await startScenarioCluster({ periods: { sync: 1 }, graceSeconds: 3 });
  operator = await cluster.startOperator(["--leader-elect"]);
  capped = RELEASES.map(({ commit }) => new Stage(cluster, { ...core("capped"), name: `capped-${commit}` }));
  const stages = [...capped, new Stage(cluster, core("no-requests")), new Stage(cluster, core("idle"))];
  await Promise.all(stages.map((stage) => stage.play().then(() => stage.settles())));
});
afterAll(() => cluster?.stop());

test("exports every series that the latest release did, with its labels", async () => {
  const { samples } = await operator.scrape();
  const series = Object.fromEntries(samples.map(({ name, labels }) => [name, Object.keys(labels)]));
  expect(series).toMatchObject(LATEST_RELEASE.offered.series);
});

test("carries on the history that each release stored", async () => {
  const statuses = RELEASES.map(
    ({ stored }) => stored.healths.find(({ metadata }: KubeObject) => metadata.namespace === "capped").status,
  );
  await operator.stop();
  for (const [index, { namespace }] of capped.entries())
    await cluster.api.patch(`${pathOf("HpaHealth", namespace, "web")}/status`, { status: statuses[index] });
  operator = await cluster.startOperator(["--leader-elect"]);
  await Promise.all(
    capped.map(async (stage, index) => {
      await stage.patch("HorizontalPodAutoscaler", "web", { spec: { maxReplicas: 8 } });
      await stage.recovers();
      expect(stage.status()!.history).toMatchObject([...statuses[index].history, { from: 5, to: 8, by: "Autoscaler" }]);
    }),
  );
});
