import { expect, it } from "vitest";
import {
  blind,
  fixOf,
  FORBIDDEN,
  found,
  headline,
  MINUTE,
  NOW,
  pods,
  reasonsOf,
  samplesOf,
  statusOf,
  utilization,
  watch,
} from "../fixtures.ts";

const NO_SAMPLES = blind("no metrics returned from resource metrics API");
const oneOfFive = (selected) => ({
  asked: 5,
  hpa: { max: 5 },
  metrics: [utilization(50)],
  levels: [201],
  selected,
  evidence: { samples: samplesOf(selected, ({ name }) => (name === "web-0" ? { web: { cpu: "201m" } } : undefined)) },
});

const afterGrace = (options) => watch(options, { ...options, now: NOW + 3 * MINUTE }).status;

it("names the node that the unmeasured pods share", () => {
  const status = statusOf({ status: NO_SAMPLES, selected: pods(2, { node: "node-7" }) });
  expect(status).toMatchObject({ state: "Failing", message: 'no metrics for 2 of 2 Ready pods, on node "node-7"' });
  expect(statusOf({ status: NO_SAMPLES }).message).toBe("no metrics for 2 of 2 Ready pods");
});

it("warms up while the pods are new", () => {
  expect(headline(statusOf({ status: NO_SAMPLES, selected: pods(2, { born: NOW - MINUTE }) }))).toBe(
    "Pending/WarmingUp",
  );
});

it("is a warning where only some pods lack a sample, and then guesses no need", () => {
  const status = afterGrace(oneOfFive(pods(5)));
  expect(reasonsOf(status)).toEqual(["PodMetricsMissing:warning"]);
  expect(status.replicas.needed).toBeUndefined();
});

it("waits for samples where the HPA does not follow its reading, and not where it does", () => {
  expect(watch({ ...oneOfFive(pods(5)), evidence: {} }).missingEvidence).toEqual([
    { kind: "samples", essential: true },
  ]);
  expect(watch({}).missingEvidence).toMatchObject([{ essential: false }]);
  expect(watch({ levels: [2] }).missingEvidence).toMatchObject([{ essential: false }]);
});

it("infers it where samples cannot be read", () => {
  const status = afterGrace({ ...oneOfFive(pods(5)), evidence: { samples: FORBIDDEN } });
  expect(status).toMatchObject({
    state: "Degraded",
    reason: "PodMetricsMissing",
    message: expect.stringContaining("seem to"),
  });
});

it("blames no node for the old words of an API that has gone", () => {
  expect(reasonsOf(statusOf({ status: NO_SAMPLES, apiServices: found([]) }))).toEqual(["MetricsAPIMissing:critical"]);
});

it("keeps its fix when the unmeasured pods are replaced by new ones", () => {
  const replaced = { status: NO_SAMPLES, selected: pods(2, { born: NOW }, "new") };
  expect(fixOf(watch({ status: NO_SAMPLES }, replaced).status)).toContain("metrics-server can reach");
});
