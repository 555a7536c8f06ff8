// Edits that put the workload under KEDA, or let it sleep at zero.
import { averageValue, cpu, externalMetric } from "../../harness/manifests.ts";
import { ACTIVE, IDLE, METRIC, READY, reports } from "../../scenarios/scaled-objects.ts";
import { editsOf, type Service } from "../service.ts";
import { declareRate, metrics, range } from "./autoscaler.ts";
import { behaves } from "./pod.ts";
import { scaleTo } from "./workload.ts";

const COOLDOWN_SECONDS = 3;

const ON_TRAFFIC = { type: "prometheus", metadata: { threshold: "60" } };
const ON_CPU = { type: "cpu", metricType: "Utilization", metadata: { value: "60" } };
const ALL_DAY = {
  type: "cron",
  metadata: { timezone: "UTC", start: "0 0 * * *", end: "59 23 * * *", desiredReplicas: "2" },
};
export const CRON_METRIC = "s0-cron-UTC-00xxx-5923xxx";

function underKeda(s: Service, spec: object, ...inForce: object[]) {
  s.scaledObject = spec;
  metrics(...inForce)(s);
  s.afterStart.push(reports(READY, ACTIVE));
}

function onTraffic(s: Service, spec: object = {}) {
  underKeda(s, { triggers: [ON_TRAFFIC], ...spec }, externalMetric(METRIC, averageValue("60")));
  declareRate(s, METRIC);
}

/** Work comes in bursts. KEDA wakes the workload for each, and puts it back to zero after the cooldown. */
function wakesInVain(s: Service) {
  onTraffic(s, { minReplicaCount: 0, cooldownPeriod: COOLDOWN_SECONDS });
  range(1, 10)(s);
  behaves({ readyAfterSeconds: 120 })(s);
  s.controllers.push(async (stage) => {
    const isAwake = Math.floor(Date.now() / 1000 / COOLDOWN_SECONDS) % 3 === 0;
    await reports(READY, isAwake ? ACTIVE : IDLE)(stage);
    await scaleTo(s, Number(isAwake), "keda")(stage);
  });
}

export const KEDA = [
  ...editsOf(["metrics", "reference"], {
    "keda-on-traffic": (s) => onTraffic(s),
    "keda-on-cpu": (s) => underKeda(s, { triggers: [ON_CPU] }, cpu(60)),
    "keda-cron-and-cpu": (s) =>
      underKeda(s, { triggers: [ALL_DAY, ON_CPU] }, externalMetric(CRON_METRIC, averageValue("1")), cpu(60)),
    "keda-cron-alone": (s) => underKeda(s, { triggers: [ALL_DAY] }, externalMetric(CRON_METRIC, averageValue("1"))),
    "keda-queue-not-in-force": (s) => {
      underKeda(s, { triggers: [{ type: "rabbitmq", metadata: { mode: "QueueLength", value: "60" } }] });
      // A worker that mostly waits for its database.
      Object.assign(s.program, { cpuPerRequest: { web: 0.2 }, maxRequests: 100 });
    },
  }),
  ...editsOf(["metrics", "reference", "range"], {
    "keda-max-not-in-force": (s) => {
      onTraffic(s, { maxReplicaCount: 10 });
      range(2, 3)(s);
    },
  }),
  ...editsOf(["metrics", "reference", "range", "workload", "process"], {
    "keda-cooldown-too-short": wakesInVain,
    "asleep-with-cpu-metric": (s) => {
      range(0, 10)(s);
      metrics(externalMetric("traffic", averageValue("60")), cpu(60))(s);
      s.program.requestsAtRest = s.workload.spec.replicas = 0;
    },
  }),
];
