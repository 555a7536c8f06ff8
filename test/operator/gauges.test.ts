import { expect, it } from "vitest";
import type { HpaHealthStatus } from "../../src/api/hpa-health.ts";
import { type Fleet, renderFleet } from "../../src/operator/gauges.ts";
import { degraded, healthy } from "./support.ts";

const hpa = { namespace: "shop", name: "web" };
const WEB = 'namespace="shop",horizontalpodautoscaler="web"';

const verdictOf = (status: HpaHealthStatus, down = false) => ({
  status,
  memory: { timers: {} },
  metricsUnknown: false,
  directionChanges: 2,
  dependencies: [{ group: "metrics.k8s.io" as const, down }],
  missingEvidence: [],
});
const linesOf = (fleet: Fleet) => [...renderFleet(fleet)].join("").trimEnd().split("\n");
const seriesOf = (fleet: Fleet) => linesOf(fleet).filter((line) => !line.startsWith("#"));

it("renders a verdict, and no count that it lacks", () => {
  expect(seriesOf({ hpas: [{ hpa, verdict: verdictOf(degraded()) }] })).toEqual([
    `hpa_health_state{${WEB},state="Degraded"} 1`,
    `hpa_health_reason{${WEB},reason="CappedAtMax"} 1`,
    `hpa_health_finding{${WEB},reason="CappedAtMax",severity="warning"} 1`,
    `hpa_health_capped{${WEB}} 1`,
    `hpa_health_flapping{${WEB}} 0`,
    `hpa_health_metrics_unknown{${WEB}} 0`,
    `hpa_health_needed_replicas{${WEB}} 8`,
    `hpa_health_direction_changes{${WEB}} 2`,
  ]);
});

it("sets no 0-or-1 gauge for an info finding", () => {
  const status = healthy({ findings: [{ ...degraded().findings[0]!, severity: "info" }] });
  expect(seriesOf({ hpas: [{ hpa, verdict: verdictOf(status) }] })).toContain(`hpa_health_capped{${WEB}} 0`);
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

it.each<[string, Fleet["apiServices"], boolean, number]>([
  ["has no APIService", { state: "found", value: [] }, false, 0],
  ["cannot be read about, and an HPA finds it down", { state: "unreadable", cause: "" }, true, 0],
  ["cannot be read about, and no HPA finds it down", { state: "unreadable", cause: "" }, false, 1],
])("judges a metrics API that %s", (_, apiServices, down, available) => {
  const series = seriesOf({ hpas: [{ hpa, verdict: verdictOf(healthy(), down) }], apiServices });
  expect(series).toContain(`hpa_health_metrics_api_available{group="metrics.k8s.io"} ${available}`);
  expect(series).toContain('hpa_health_metrics_api_dependents{group="metrics.k8s.io"} 1');
});
