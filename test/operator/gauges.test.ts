import { expect, it } from "vitest";
import type { HpaHealthStatus } from "../../src/api/hpa-health.ts";
import type { Verdict } from "../../src/diagnosis/verdict/verdict.ts";
import { type ScrapedFleet, renderFleet } from "../../src/operator/gauges.ts";
import { degraded } from "./support.ts";

const hpa = { namespace: "shop", name: "web" };
const WEB = 'namespace="shop",horizontalpodautoscaler="web"';

const verdictOf = (status: HpaHealthStatus) =>
  ({
    status,
    signals: { capped: true, flapping: false, metricsUnknown: false, capacityShort: true, directionChanges: 2 },
  }) as Verdict;
const linesOf = (fleet: ScrapedFleet) => [...renderFleet(fleet)].join("").trimEnd().split("\n");
const seriesOf = (fleet: ScrapedFleet) => linesOf(fleet).filter((line) => !line.startsWith("#"));

it("renders a verdict, and no count that it lacks", () => {
  expect(seriesOf({ hpas: [{ hpa, verdict: verdictOf(degraded()) }] })).toEqual([
    `hpa_health_state{${WEB},state="Degraded"} 1`,
    `hpa_health_reason{${WEB},reason="CappedAtMax"} 1`,
    `hpa_health_finding{${WEB},reason="CappedAtMax",severity="warning"} 1`,
    `hpa_health_capped{${WEB}} 1`,
    `hpa_health_flapping{${WEB}} 0`,
    `hpa_health_metrics_unknown{${WEB}} 0`,
    `hpa_health_capacity_short{${WEB}} 1`,
    `hpa_health_needed_replicas{${WEB}} 8`,
    `hpa_health_min_replicas{${WEB}} 1`,
    `hpa_health_max_replicas{${WEB}} 5`,
    `hpa_health_direction_changes{${WEB}} 2`,
  ]);
});

it("says only Unknown while the caches are stale", () => {
  expect(seriesOf({ hpas: [{ hpa, verdict: "stale" }] })).toEqual([
    `hpa_health_state{${WEB},state="Unknown"} 1`,
    `hpa_health_reason{${WEB},reason="InputUnreadable"} 1`,
  ]);
});

it("escapes label values", () => {
  const [line] = seriesOf({ hpas: [{ hpa: { ...hpa, name: 'a"b\\c\nd' }, verdict: "stale" }] });
  expect(line).toContain(String.raw`horizontalpodautoscaler="a\"b\\c\nd"`);
});

it("has one header for a gauge that spans several chunks", () => {
  const hpas = Array.from({ length: 1201 }, (_, name) => ({
    hpa: { ...hpa, name: `${name}` },
    verdict: "stale" as const,
  }));
  const lines = linesOf({ hpas });
  expect(lines.filter((line) => line === "# TYPE hpa_health_state gauge")).toHaveLength(1);
  expect(lines.filter((line) => line.startsWith("hpa_health_state"))).toHaveLength(1201);
});

it("renders the metrics APIs", () => {
  expect(seriesOf({ hpas: [], metricsApis: [{ group: "metrics.k8s.io", available: false, dependents: 3 }] })).toEqual([
    'hpa_health_metrics_api_available{group="metrics.k8s.io"} 0',
    'hpa_health_metrics_api_dependents{group="metrics.k8s.io"} 3',
  ]);
});

it("says for each watched namespace, or for all, whether every HPA is reported", () => {
  const scopes = [{ allReported: true }, { namespace: "shop", allReported: false }];
  expect(seriesOf({ hpas: [], scopes })).toEqual([
    'hpa_health_all_reported{scope="*"} 1',
    'hpa_health_all_reported{scope="shop"} 0',
  ]);
});

it("keeps the copied labels while the verdict is stale", () => {
  const entry = {
    hpa: { namespace: "shop", name: "web" },
    verdict: "stale",
    labels: { "app.kubernetes.io/name": "cart" },
  } as const;
  expect([...renderFleet({ hpas: [entry] })].join("")).toContain(
    'hpa_health_labels{namespace="shop",horizontalpodautoscaler="web",label_app_kubernetes_io_name="cart"} 1',
  );
});
