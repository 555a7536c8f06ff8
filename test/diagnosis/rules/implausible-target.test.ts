import { expect, it } from "vitest";
import { CAPPED, container, fixOf, MANIFEST, reasonsOf, statusOf, valueMetric, watch } from "../fixtures.ts";

const aimingAt = (resource, target, rest = {}) =>
  statusOf({ ...MANIFEST, metrics: [valueMetric("Resource", resource, "AverageValue", target)], ...rest });

it.each([
  ["memory", "200", "200 bytes", "200Mi"],
  ["memory", "500m", "thousandths of a byte", "500Mi"],
  ["memory", "2", "2 bytes", "2Gi"],
  ["memory", "512Ki", "524288 bytes", "512Mi"],
  ["cpu", "500", "500 cores", "500m"],
])("takes a %s target of %s for one that lacks its unit", (resource, target, words, likely) => {
  const status = aimingAt(resource, target);
  expect(status).toMatchObject({
    state: "Degraded",
    reason: "ImplausibleTarget",
    message: expect.stringContaining(words),
  });
  expect(fixOf(status)).toContain(`averageValue: ${likely}.`);
  expect(status.findings[0].patch).toBeUndefined();
});

it.each([
  ["memory", "500M", {}],
  ["memory", "8Mi", {}],
  ["cpu", "4", {}],
  ["cpu", "60", { containers: [container("web", { cpu: "90" })] }],
])("is quiet about a %s target of %s", (resource, target, rest) => {
  expect(reasonsOf(aimingAt(resource, target, rest))).toEqual([]);
});

it("draws no number, no cap and no page from it", () => {
  const metrics = [valueMetric("Resource", "memory", "AverageValue", "500m")];
  const { status, signals } = watch({ asked: 10, metrics, levels: ["1Gi"], status: CAPPED });
  expect([reasonsOf(status), status.replicas.needed, signals.capacityShort]).toEqual([
    ["ImplausibleTarget:warning"],
    undefined,
    false,
  ]);
});
