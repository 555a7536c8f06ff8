import { expect } from "vitest";
import type { KubeObject } from "../harness/api.ts";
import type { Scrape } from "../harness/operator.ts";
import type { Stage } from "./stage.ts";

/** The gauges of one HPA must say what its status says. */
export function expectGaugesToMatch(scrape: Scrape, { namespace, hpaName }: Stage, status: KubeObject) {
  const labels = { namespace, horizontalpodautoscaler: hpaName };
  const gauge = (name: string) => scrape.value(`hpa_health_${name}`, labels);
  const raised = (name: string) =>
    scrape.find(`hpa_health_${name}`, labels).flatMap((sample) => (sample.value === 1 ? [sample.labels] : []));
  const confirmed = status.findings.flatMap(({ reason, severity }: KubeObject) => (severity === "info" ? [] : reason));
  const findings = (list: KubeObject[]) => list.map(({ reason, severity }) => `${reason}/${severity}`).sort();

  expect(
    {
      state: raised("state").map(({ state }) => state),
      reason: raised("reason").map(({ reason }) => reason),
      findings: findings(raised("finding")),
      capped: gauge("capped"),
      flapping: gauge("flapping"),
      unknown: gauge("metrics_unknown"),
      shortWithoutFault: confirmed.length === 0 && gauge("capacity_short") !== 0,
      ready: gauge("ready_replicas"),
      needed: gauge("needed_replicas"),
    },
    namespace,
  ).toEqual({
    state: [status.state],
    reason: [status.reason],
    findings: findings(status.findings),
    capped: Number(confirmed.includes("CappedAtMax")),
    flapping: Number(confirmed.includes("Flapping")),
    unknown: Number(status.metrics.some(({ cause }: KubeObject) => confirmed.includes(cause))),
    shortWithoutFault: false,
    ready: status.replicas.ready,
    needed: status.replicas.needed,
  });
}
