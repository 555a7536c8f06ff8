import { expect, it } from "vitest";
import {
  container,
  fixOf,
  headline,
  MINUTE,
  NOW,
  pods,
  reasonsOf,
  samplesOf,
  statusOf,
  utilization,
  valueMetric,
  watch,
  WEB,
} from "../fixtures.ts";

function withSidecar(request, usage, level) {
  const containers = [WEB, container("agent", { cpu: request })];
  const samples = samplesOf(pods(2), () => ({ web: { cpu: usage.web }, agent: { cpu: usage.agent } }));
  return { containers, levels: [level], evidence: { samples } };
}

it("sees a large request hide the main container's load", () => {
  const status = statusOf(withSidecar("400m", { web: "200m", agent: "5m" }, 41));
  expect(headline(status)).toBe("Degraded/SidecarSkew");
  expect(status.message).toMatch(/^"web" is above.*"agent" hides/);
  expect(fixOf(status)).toContain("ContainerResource");
});

it("sees a request of zero inflate it", () => {
  expect(statusOf(withSidecar("0", { web: "40m", agent: "60m" }, 100)).message).toMatch(
    /^"web" is below.*"agent" inflates/,
  );
});

it("stays quiet about an ordinary sidecar", () => {
  expect(reasonsOf(statusOf(withSidecar("20m", { web: "80m", agent: "4m" }, 70)))).toEqual([]);
});

it("samples a multi-container target every ten minutes, without holding up its verdict", () => {
  const options = withSidecar("20m", { web: "80m", agent: "4m" }, 70);
  expect(watch(options)).toMatchObject({ missingEvidence: [], recheckAt: NOW + 10 * MINUTE });
  expect(watch({ ...options, now: NOW + 10 * MINUTE }).missingEvidence).toEqual([
    { kind: "samples", essential: false },
  ]);
});

/** Each entry is a container's name, request and usage. */
function withContainers(entries, level, spec = {}) {
  const selected = pods(4, { containers: entries.map(([name, cpu]) => container(name, { cpu })), spec });
  const samples = samplesOf(selected, () => Object.fromEntries(entries.map(([name, , cpu]) => [name, { cpu }])));
  return statusOf({ asked: 4, selected, levels: [level], evidence: { samples } });
}

it.each(["cloud-sql-proxy", "tunnel"])("does not take %s for the main container because it comes first", (first) => {
  const status = withContainers(
    [
      [first, "100m", "5m"],
      ["app", "900m", "695m"],
    ],
    70,
  );
  expect(reasonsOf(status)).toEqual([]);
});

it.each([
  ["the other is a known helper", "fluent-bit", "app", {}],
  ["the workload is named after it", "tunnel", "web", {}],
  ["it is kubectl's default", "tunnel", "app", { defaultContainer: "app" }],
])("knows the main container where %s", (_, first, second, spec) => {
  const status = withContainers(
    [
      [first, "400m", "5m"],
      [second, "100m", "200m"],
    ],
    41,
    spec,
  );
  expect(fixOf(status)).toContain(`Scale on "${second}" alone`);
});

it("advises scaling on neither container where nothing says which is main", () => {
  const status = withContainers(
    [
      ["tunnel", "400m", "5m"],
      ["app", "100m", "200m"],
    ],
    41,
  );
  expect(status.message).toMatch(/^"app" is above/);
  expect(fixOf(status)).toMatch(/^Size the cpu request of each container/);
});

it("stays quiet about a small container above its target where none is known to be main", () => {
  expect(
    reasonsOf(
      withContainers(
        [
          ["tunnel", "10m", "30m"],
          ["app", "990m", "670m"],
        ],
        70,
      ),
    ),
  ).toEqual([]);
});

it.each([
  [
    "the main container has a metric of its own",
    {
      ...withSidecar("400m", { web: "200m", agent: "5m" }, 41),
      metrics: [utilization(70), utilization(70, "cpu", "web")],
      levels: [41, 200],
    },
  ],
  ["the main container is below target too", withSidecar("400m", { web: "60m", agent: "5m" }, 13)],
  ["the pod's average is above target too", withSidecar("100m", { web: "300m", agent: "5m" }, 152)],
  ["an inflated average moves nothing at minReplicas", withSidecar("0", { web: "30m", agent: "40m" }, 70)],
  ["the main container is on target itself", withSidecar("0", { web: "70m", agent: "70m" }, 140)],
  ["the sidecar adds only a little", withSidecar("0", { web: "60m", agent: "20m" }, 80)],
  [
    "the target is an AverageValue",
    {
      ...withSidecar("0", { web: "40m", agent: "60m" }, "100m"),
      metrics: [valueMetric("Resource", "cpu", "AverageValue", "70m")],
    },
  ],
])("stays quiet where %s", (_, options) => {
  expect(reasonsOf(statusOf(options))).toEqual([]);
});

it("sees an inflated average hold replicas above the minimum, also where no container is known to be main", () => {
  const status = withContainers(
    [
      ["app", "100m", "27m"],
      ["tunnel", "10m", "50m"],
    ],
    70,
  );
  expect(status.message).toMatch(/^"app" is below/);
});
