// All scenarios in one cluster. The groups run in order, since each builds on where the last one left the cluster.
// To run one scenario alone, with its fix: make e2e SCENARIO=capped. That leaves out the tests that need others.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { FINDING_REASONS, traitsOf } from "../src/api/reasons.ts";
import { type KubeObject, pathOf } from "./harness/api.ts";
import { isWrite } from "./harness/audit.ts";
import type { Cluster } from "./harness/cluster.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import type { Operator } from "./harness/operator.ts";
import { isAlarm, mismatches } from "./scenarios/expectation.ts";
import { expectGaugesToMatch } from "./scenarios/gauges.ts";
import { CORE, SCENARIOS as ALL_SCENARIOS, startScenarioCluster } from "./scenarios/index.ts";
import { KEDA } from "./scenarios/keda.ts";
import { byItsPatch, type Scenario, wavesOf } from "./scenarios/scenario.ts";
import { Stage } from "./scenarios/stage.ts";

const SYNC_SECONDS = 3;
const GRACE_SECONDS = 15;
const ONLY = process.env.SCENARIO;
const SCENARIOS = ALL_SCENARIOS.filter(({ name }) => !ONLY || name === ONLY);
if (SCENARIOS.length === 0) throw new Error(`there is no scenario "${ONLY}" in e2e/scenarios/`);
const HEALTHY_CONDITION = { Healthy: "True", Inactive: "True", Degraded: "False", Failing: "False" };
const named = (scenarios: Scenario[]) => scenarios.map((scenario) => [scenario.name, scenario] as const);

let cluster: Cluster;
let operator: Operator;
const stages = new Map<string, Stage>();
const stageOf = (name: string) => stages.get(name)!;

beforeAll(async () => {
  const periods = { sync: SYNC_SECONDS };
  cluster = await startScenarioCluster({ periods, graceSeconds: GRACE_SECONDS, audit: true, users: ["reader"] });
  operator = await cluster.startOperator();
  for (const scenario of SCENARIOS) stages.set(scenario.name, new Stage(cluster, scenario));
});
afterAll(() => cluster?.stop());

describe.for(wavesOf(SCENARIOS).map(named))("the verdict", (wave) => {
  test.concurrent.for(wave)("on %s", async ([name]) => {
    const stage = stageOf(name);
    await stage.play();
    const status = await stage.settles();

    const healthy = status.conditions.find(({ type }: KubeObject) => type === "Healthy");
    expect(healthy.status).toBe(HEALTHY_CONDITION[status.state as keyof typeof HEALTHY_CONDITION]);
    const replicaName = /\bweb-(\w{8,10}|stable)-\w{5}\b/;
    expect(JSON.stringify(status), "one pod's name, picked from many").not.toMatch(replicaName);
  });
});

describe("a settled cluster", () => {
  const resting = new Set(SCENARIOS.filter(({ restless }) => !restless).map(({ name }) => name));
  const writes = () =>
    cluster
      .operatorRequests()
      .filter((request) => isWrite(request) && resting.has(request.objectRef?.namespace ?? ""))
      .map(({ verb, requestURI }) => `${verb} ${requestURI}`);

  /** Lesser findings may still be waiting out their grace, or the time that they take to clear. */
  const comesToRest = () =>
    eventually(async () => {
      const before = writes().length;
      await consistently(() => expect(writes().slice(before)).toEqual([]), GRACE_SECONDS * 1000, 1000);
    });

  const gaugesMatch = () =>
    eventually(
      async () => {
        const scrape = await operator.scrape();
        for (const name of resting) expectGaugesToMatch(scrape, stageOf(name), stageOf(name).status()!);
      },
      { intervalMs: 1000 },
    );

  test("causes no write, and a healthy HPA on a Deployment no request at all", async () => {
    const requests = () => cluster.operatorRequests().filter(({ objectRef }) => objectRef?.namespace === "idle");
    const before = requests().length;
    await comesToRest();
    expect(requests().slice(before)).toEqual([]);
  });

  test.for(named(SCENARIOS))("keeps its verdict on %s, and raised no other alarm on the way", ([name, scenario]) => {
    const { expected, earlierFaults = [] } = scenario;
    const real = [expected.reason, ...Object.keys(expected.findings ?? {}), ...earlierFaults];
    const stage = stageOf(name);
    const problems = [
      ...mismatches(stage.status()!, expected),
      ...stage.alarms().filter((reason) => !real.includes(reason)),
      ...stage.statuses().flatMap(({ state, reason }) => (state === "Unknown" ? reason : [])),
    ];
    expect(problems, stage.timeline()).toEqual([]);
  });

  test("has gauges that say what the statuses say", gaugesMatch);

  test.skipIf(ONLY)("has the HPA's scale-ups in its history", () => {
    expect(stageOf("climbs-to-max").status()!.history).toMatchObject([
      { from: 1, to: 4, by: "Autoscaler" },
      { from: 4, to: 5, by: "Autoscaler" },
    ]);
  });

  test("causes no write when the operator restarts", async () => {
    const before = writes().length;
    expect(await operator.stop()).toEqual({ code: 0, signal: null });
    operator = await cluster.startOperator();
    await gaugesMatch();
    await consistently(() => expect(writes().slice(before)).toEqual([]), 2 * SYNC_SECONDS * 1000, 1000);
  });
});

describe("check agrees with the operator", () => {
  const verdictOf = ({ state, reason }: KubeObject = {}) => `${state} ${reason}`;

  const exitCode = Number(SCENARIOS.some(({ expected }) => isAlarm(expected)));

  function expectAgreement(output: string, scenarios: Scenario[], undated: Record<string, string> = {}) {
    const { items } = JSON.parse(output);
    const byCheck = ({ namespace, hpaName }: Stage) =>
      items.find(({ metadata }: KubeObject) => metadata.namespace === namespace && metadata.name === hpaName)?.status;
    const verdicts = (statusOf: (stage: Stage) => KubeObject | undefined) =>
      Object.fromEntries(scenarios.map(({ name }) => [name, verdictOf(statusOf(stageOf(name)))]));
    const byOperator = Object.entries(verdicts((stage) => stage.status()));
    const expected = Object.fromEntries(byOperator.map(([name, verdict]) => [name, undated[name] ?? verdict]));
    expect(verdicts(byCheck)).toEqual(expected);
  }

  test.concurrent("where it can read the HpaHealths", async () => {
    const { code, stdout, stderr } = await cluster.hpaHealth(["check", "-A", "-o", "json"]);
    expect(code, stderr).toBe(exitCode);
    expectAgreement(stdout, SCENARIOS);
  });

  test.concurrent("where it may read everything else", async () => {
    const apiGroups = [
      "",
      "apps",
      "autoscaling",
      "apiregistration.k8s.io",
      "metrics.k8s.io",
      "argoproj.io",
      "keda.sh",
      "flagger.app",
      "example.com",
    ];
    const common = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name: "reader" } };
    const rules = [{ apiGroups, resources: ["*"], verbs: ["get", "list"] }];
    await cluster.api.create({ ...common, kind: "ClusterRole", rules });
    const roleRef = { kind: "ClusterRole", name: "reader" };
    const subjects = [{ kind: "User", name: "reader" }];
    await cluster.api.create({ ...common, kind: "ClusterRoleBinding", roleRef, subjects });
    await eventually(() => cluster.kubectl(["auth", "can-i", "list", "pods", "-A", "--as=reader"]));

    const kubeconfig = cluster.writeKubeconfig({ token: cluster.tokens.reader });
    const { code, stdout, stderr } = await cluster.hpaHealth(["check", "-A", "-o", "json"], { kubeconfig });
    expect(code, stderr).toBe(exitCode);
    expect(stdout).toContain("NoHistory");
    // No object records since when some pods have had no sample.
    expectAgreement(stdout, SCENARIOS, { "at-max-one-pod-measured": "Pending PodMetricsMissing" });
  });

  const dumped = [
    { which: "core", scenarios: CORE, kinds: "hpa,deployments,replicasets,pods" },
    { which: "KEDA", scenarios: KEDA, kinds: "hpa,deployments,replicasets,pods,scaledobjects,events" },
  ];
  test.skipIf(ONLY).concurrent.for(dumped)("on a dump of the $which scenarios", async ({ scenarios, kinds }) => {
    const dumps = await Promise.all(scenarios.map(({ name }) => stageOf(name).kubectl("get", kinds, "-o", "yaml")));
    const input = [...dumps, await cluster.kubectl(["get", "apiservices", "-o", "yaml"])].join("---\n");
    const { code, stdout, stderr } = await cluster.hpaHealth(["check", "-f", "-", "-o", "json"], { input });
    expect(code, stderr).toBe(1);
    expectAgreement(stdout, scenarios);
  });
});

describe("the suggested fix makes the HPA recover", () => {
  test.skipIf(ONLY)("for every critical reason but those that outages.test.ts and motion.test.ts fix", () => {
    const fixed = new Set(SCENARIOS.flatMap(({ fix, expected }) => (fix ? [expected.reason] : [])));
    const others = FINDING_REASONS.filter((reason) => traitsOf(reason).severity === "critical" && !fixed.has(reason));
    expect(others).toEqual([
      "ControllerStalled",
      "MetricsAPIMissing",
      "MetricsAPIUnavailable",
      "MetricsAPIForbidden",
      "HeldByNonServingPods",
    ]);
  });

  test.skipIf(ONLY)(
    "by its own patch for every reason that has one, but Flapping, which over-time.test.ts fixes",
    () => {
      const patched = [...stages.values()]
        .map((stage) => stage.status()!.findings[0])
        .filter((finding) => finding?.patch);
      const applied = SCENARIOS.flatMap(({ fix, expected }) => (fix === byItsPatch ? [expected.reason] : []));
      expect(new Set(applied)).toEqual(new Set(patched.map(({ reason }) => reason)));
    },
  );

  test.concurrent.for(named(SCENARIOS.filter(({ fix }) => fix)))("from %s", async ([name, { fix, afterFix }]) => {
    await fix!(stageOf(name));
    await afterFix?.(stageOf(name));
    await stageOf(name).recovers();
  });
});

describe("in the end", () => {
  test.skipIf(ONLY)("deleting an HPA removes its HpaHealth and all its series", async () => {
    const labels = { namespace: "climbs-to-max" };
    expect((await operator.scrape()).find(undefined, labels)).not.toEqual([]);
    await stageOf(labels.namespace).delete("HorizontalPodAutoscaler", "web");
    await eventually(async () => {
      expect(await cluster.api.list(pathOf("HpaHealth", labels.namespace))).toEqual([]);
      expect((await operator.scrape()).find(undefined, labels)).toEqual([]);
    });
  });

  test.skipIf(ONLY)("the operator has written only HpaHealths and Events, and was refused nothing", () => {
    const requests = cluster.operatorRequests();
    const written = new Set(requests.filter(isWrite).map(({ objectRef }) => objectRef?.resource));
    expect(written).toEqual(new Set(["hpahealths", "events"]));
    expect(requests.filter(({ responseStatus }) => responseStatus?.code === 403)).toEqual([]);
  });
});
