import { expect, it } from "vitest";
import { container, fixOf, headline, LONG_AGO, NOW, pods, reasonsOf, statusOf, valueMetric } from "../fixtures.ts";

const web = (cpu, memory = "100Mi") => container("web", { cpu, memory }, { limits: { cpu } });

const reading = (utilization, averageValue) => ({
  readings: [{ type: "Resource", name: "cpu", utilization, averageValue }],
});

function resized({ from = web("100m"), to = web("400m"), resize = {}, ...options } = {}) {
  const pending = { state: "Deferred", message: "", since: LONG_AGO, inForce: { containers: [from] }, ...resize };
  return statusOf({ selected: pods(2, { containers: [to], resize: pending }), levels: [25], ...options });
}

it("does not take pods that are throttled at their old size for idle", () => {
  const status = resized();
  expect(headline(status)).toBe("Degraded/ResizePending");
  expect(status.message).toBe(
    "the HPA divides by a cpu request of 400m, but 2 of 2 pods still have 100m (resize Deferred); by the requests in force the load needs at least 3 replicas",
  );
});

it("does not advise making room for a resize that can never be granted", () => {
  expect(fixOf(resized())).toContain("Free up capacity");
  expect(fixOf(resized({ resize: { state: "Infeasible" } }))).not.toContain("Free up capacity");
});

it("finds a smaller request that is not in force too", () => {
  expect(resized({ from: web("400m"), to: web("200m"), levels: [140] }).findings[0].message).toContain(
    "about 2 replicas",
  );
});

it("waits out the grace, and is only information where the replicas would be the same", () => {
  expect(headline(resized({ resize: { since: NOW } }))).toBe("Pending/ResizePending");
  expect(resized({ levels: [2] })).toMatchObject({ state: "Healthy", findings: [{ severity: "info" }] });
});

it.each([
  ["the resize is newer than the status", { resize: { since: NOW - 5000 } }],
  ["the usage beside it is a share of the old request", { status: reading(25, 25n) }],
])("gives no number from the percentage where %s", (_, options) => {
  const status = resized(options);
  expect(headline(status)).toBe("Pending/ResizePending");
  expect(status.message).toMatch(/Deferred\); the HPA's next sync will show what that does$/);
});

it("goes by the average where a share of the new request is 0%", () => {
  const huge = { to: web("500"), resize: { state: "Infeasible" } };
  expect(headline(resized({ ...huge, status: reading(0, 100n) }))).toBe("Degraded/ResizePending");
  expect(resized({ ...huge, status: reading(0, 10n) }).state).toBe("Healthy");
});

it("gives one where the usage is a share of the new request", () => {
  expect(resized({ status: reading(25, 101n) }).message).toContain("at least 3 replicas");
});

it.each([
  ["another resource", { to: web("100m", "1Gi") }],
  [
    "a target that divides by no request",
    { metrics: [valueMetric("Resource", "cpu", "AverageValue", "100m")], levels: ["100m"] },
  ],
])("is quiet about %s", (_, options) => {
  expect(reasonsOf(resized(options))).toEqual([]);
});
