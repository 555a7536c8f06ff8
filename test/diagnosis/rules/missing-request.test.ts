import { expect, it } from "vitest";
import {
  FORBIDDEN,
  LONG_AGO,
  MANIFEST,
  NEVER_SYNCED,
  NOW,
  PENDING,
  WEB,
  aPod,
  blind,
  container,
  fetched,
  fixOf,
  headline,
  pods,
  reasonsOf,
  resources,
  statusOf,
  utilization,
  valueMetric,
  watch,
} from "../fixtures.ts";

const BARE = [container("web")];
const replicaSet = (containers) => ({
  replicaSets: new Map([
    [
      "web-v1",
      fetched({ name: "web-v1", owner: { kind: "Deployment", name: "web" }, template: { spec: { containers } } }),
    ],
  ]),
});

it("names every container that lacks it and none that has it, before the first sync", () => {
  const status = statusOf({
    containers: [WEB, container("log-agent"), container("exporter")],
    status: NEVER_SYNCED,
    hpa: { createdAt: NOW },
  });
  expect(headline(status)).toBe("Failing/MissingRequest");
  expect(status.message).toBe('containers "exporter" and "log-agent" have no cpu request');
  expect(fixOf(status)).toMatch(/resources\.requests\.cpu.*ContainerResource/);
});

it("sends a native sidecar's request to initContainers", () => {
  const status = statusOf({ containers: [container("proxy", {}, { role: "native-sidecar" }), WEB] });
  expect(status.message).toBe('native sidecar "proxy" has no cpu request');
  expect(fixOf(status)).toContain("initContainers");
});

it.each([
  ["istio-proxy", "sidecar.istio.io/proxyCPU"],
  ["linkerd-proxy", "config.linkerd.io/proxy-cpu-request"],
  ["daprd", "dapr.io/sidecar-cpu-request"],
  ["vault-agent", "vault.hashicorp.com/agent-requests-cpu"],
  ["mesh-proxy", "the webhook that injects it"],
])("sends injected %s to %s", (name, setting) => {
  const status = statusOf({ selected: pods(2, { containers: [WEB, container(name)] }), evidence: replicaSet([WEB]) });
  expect(status.message).toBe(`injected container "${name}" has no cpu request`);
  expect(fixOf(status)).toContain(setting);
});

it("does not call a container injected that the template has merely dropped, or that it cannot trace", () => {
  const containers = [WEB, container("agent")];
  const selected = pods(2, { containers });
  expect(statusOf({ selected, evidence: replicaSet(containers) }).message).toContain("old revision");
  expect(statusOf({ selected, evidence: { replicaSets: new Map([["web-v1", FORBIDDEN]]) } }).message).toBe(
    'container "agent" has no cpu request',
  );
});

it("waits for old pods in a rollout that moves, but not in one that is paused", () => {
  const selected = pods(2, { containers: BARE });
  expect(headline(watch({}, { selected }).status)).toBe("Pending/MissingRequest");
  const paused = watch({}, { selected, workload: { paused: true } }).status;
  expect(headline(paused)).toBe("Failing/MissingRequest");
  expect(fixOf(paused)).toContain("resume the paused rollout");
});

it.each([NOW, LONG_AGO])(
  "says to roll back a new revision that dropped it, also one of the same second (%#)",
  (born) => {
    const selected = [...pods(2), aPod("new", { ...PENDING, containers: BARE, revision: "v2", born })];
    const status = statusOf({ containers: BARE, selected });
    expect(status).toMatchObject({
      state: "Failing",
      message: 'container "web" has no cpu request in the new revision',
    });
    expect(fixOf(status)).toMatch(/^Roll back/);
  },
);

it("says to delete evicted pods that lack it", () => {
  expect(
    fixOf(statusOf({ selected: [...pods(2), aPod("evicted", { phase: "Failed", containers: BARE, revision: "v0" })] })),
  ).toMatch(/^Delete the finished pods/);
});

it("follows the server's version on pod-level requests", () => {
  const withPodLevel = (requests, serverMinor) => {
    const spec = { containers: BARE, podRequests: resources(requests) };
    return statusOf({ serverMinor, selected: pods(2, { spec }), workload: { template: { spec } } });
  };
  expect(reasonsOf(withPodLevel({ cpu: "1" }, 34))).toEqual([]);
  expect(withPodLevel({ cpu: "1" }, 33).message).toBe('container "web" has no cpu request');
  expect(withPodLevel({ memory: "1Gi" }, 34).message).toBe("the pods have pod-level requests, but none for cpu");
});

it.each([
  ["an ordinary init container", { containers: [container("setup", {}, { role: "init" }), WEB] }],
  ["a template whose pods get a default", { containers: BARE, selected: pods(2) }],
  [
    "an AverageValue target",
    { containers: BARE, metrics: [valueMetric("Resource", "cpu", "AverageValue", "70m")], levels: ["70m"] },
  ],
  [
    "a sidecar outside a ContainerResource metric",
    { containers: [WEB, container("agent")], metrics: [utilization(70, "cpu", "web")] },
  ],
  ["a manifest with only limits", { ...MANIFEST, containers: [container("web", {}, { limits: { cpu: "1" } })] }],
])("stays quiet about %s", (_, options) => {
  expect(statusOf(options)).toMatchObject({ state: "Healthy", findings: [] });
});

it("is only a warning in a manifest, as admission may add one", () => {
  expect(headline(statusOf({ ...MANIFEST, containers: BARE }))).toBe("Degraded/MissingRequest");
});

it("goes by the HPA's message where pods are unreadable, and not by the template alone", () => {
  const status = blind("missing request for cpu in container agent of Pod web-1");
  expect(statusOf({ pods: FORBIDDEN, status }).message).toBe('container "agent" has no cpu request');
  expect(headline(statusOf({ pods: FORBIDDEN, containers: BARE }))).toBe("Unknown/InputUnreadable");
});

it.each([
  ["cloud-sql-proxy", "app", "Or use an AverageValue target"],
  ["tunnel", "app", "Or use an AverageValue target"],
  ["tunnel", "tunnel", "Or use an AverageValue target"],
  ["cloud-sql-proxy", "cloud-sql-proxy", 'Or scale on "app" alone'],
])("with %s before app and no request in %s, offers only a known main container", (first, lacking, advice) => {
  const containers = [first, "app"].map((name) => container(name, name === lacking ? {} : { cpu: "100m" }));
  expect(fixOf(statusOf({ containers }))).toContain(advice);
});

it.each([
  ["Pending", "terminating", { terminatingSince: NOW }, {}],
  ["Failing", "finished", { phase: "Failed", revision: "v0" }, {}],
  ["Failing", "of a rollout that is stuck", { revision: "v0" }, { rolloutStuck: true }],
])("is %s at first where the pod that lacks it is %s", (state, _, pod, workload) => {
  expect(watch({}, { workload, selected: [...pods(2), aPod("old", { ...pod, containers: BARE })] }).status.state).toBe(
    state,
  );
});

it("says to restart pods from before a default, and waits only while that is under way", () => {
  const selected = [aPod("old", { containers: BARE }), aPod("new")];
  const { status } = watch({}, { containers: BARE, selected });
  expect([status.state, fixOf(status)]).toEqual(["Failing", expect.stringContaining("restart the older ones")]);
  const restarting = [...selected, aPod("newer", { revision: "v2" })];
  expect(watch({}, { containers: BARE, selected: restarting }).status.state).toBe("Pending");
});

it("tells injected from outdated in a StatefulSet by the pod's revision", () => {
  const messageAt = (updateRevision) => {
    const pod = {
      containers: [WEB, container("agent")],
      owner: { kind: "StatefulSet", name: "web" },
      labels: { "controller-revision-hash": "r1" },
    };
    return statusOf({ workload: { kind: "StatefulSet", updateRevision }, selected: pods(2, pod) }).message;
  };
  expect([messageAt("r1"), messageAt("r2")]).toEqual([
    expect.stringMatching(/^injected/),
    expect.stringContaining("old revision"),
  ]);
});

it("blinds only the metric that lacks its request", () => {
  const status = statusOf({
    containers: [container("web", { cpu: "100m" })],
    metrics: [utilization(70), utilization(70, "memory")],
    levels: [70],
  });
  expect(status.metrics.map(({ cause }) => cause)).toEqual([undefined, "MissingRequest"]);
});
