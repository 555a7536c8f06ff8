// One edited service in a running cluster.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../harness/api.ts";
import type { Cluster } from "../harness/cluster.ts";
import { eventually } from "../harness/eventually.ts";
import { isReady } from "../harness/kubelet.ts";
import { ownedBy, SCALED_OBJECT } from "../scenarios/custom-resources.ts";
import { METRIC, scaledObject } from "../scenarios/scaled-objects.ts";
import { Stage } from "../scenarios/stage.ts";
import { CRON_METRIC } from "./edits/keda.ts";
import { type Edit, Service } from "./service.ts";
import { type Coping, copingOf, isOversupplied, runsProgram, servingOf, usageOf } from "./traffic.ts";

const CONTROLLER_INTERVAL_MS = 1000;

/** A StatefulSet makes no second pod while its first is not Ready. */
const FIRST_POD_PATIENCE_MS = 8000;

async function startWorkload(stage: Stage, workload: KubeObject) {
  await stage.create(workload);
  await eventually(() => {
    const pods = stage.pods().filter((pod) => runsProgram(pod) && pod.status.conditions?.length > 0);
    const isPlaced = ({ spec, status }: KubeObject) => !spec.nodeName || status.startTime;
    const isStuck = (pod: KubeObject) =>
      !isReady(pod) && Date.now() > Date.parse(pod.metadata.creationTimestamp) + FIRST_POD_PATIENCE_MS;
    assert(pods.filter(isPlaced).length >= workload.spec.replicas || pods.some(isStuck), "its pods never came");
  });
}

/** All but the workload. */
function objectsOf({ neighbours, hpa, scaledObject: declared }: Service): KubeObject[] {
  if (!declared) return [...neighbours, hpa];
  const { scaleTargetRef, minReplicas, maxReplicas, behavior } = hpa.spec;
  const owner = scaledObject({
    scaleTargetRef,
    minReplicaCount: minReplicas,
    maxReplicaCount: maxReplicas,
    advanced: { horizontalPodAutoscalerConfig: { name: "web", behavior } },
    ...declared,
  });
  return [...neighbours, owner, { ...hpa, metadata: { ...hpa.metadata, ...ownedBy(SCALED_OBJECT) } }];
}

export class Mutant {
  readonly name: string;
  readonly service: Service;
  factor = 1;
  stage!: Stage;

  constructor(
    readonly edits: Edit[],
    index: number,
  ) {
    this.name = edits.map(({ name }) => name).join("+") || "unedited";
    this.service = new Service(`mutant-${index}`);
    for (const { apply } of edits) apply(this.service);
  }

  requests = () => this.factor * this.service.program.requestsAtRest;
  coping = (): Coping => copingOf(this.service.program, this.requests(), this.stage.pods());

  async start(cluster: Cluster) {
    const { service, requests } = this;
    this.stage = new Stage(cluster, {
      name: service.name,
      objects: objectsOf(service),
      load: usageOf(service.program, requests),
      metrics: {
        requests: (pods, pod) => (isReady(pod!) ? requests() / servingOf(pods).length : 0),
        traffic: requests,
        zero: 0,
        [METRIC]: requests,
        // The API gets the name in lower case.
        [CRON_METRIC.toLowerCase()]: 2,
      },
      async prepare(stage) {
        await startWorkload(stage, service.workload);
        for (const step of service.afterStart) await step(stage);
      },
      expected: { state: "Healthy" },
    });
    await this.stage.play().catch((cause) => Promise.reject(new Error(`${this.name} did not start`, { cause })));
  }

  async runControllers(until: AbortSignal) {
    while (!until.aborted && this.service.controllers.length > 0) {
      // Like any controller, one that is refused tries again.
      await Promise.allSettled(this.service.controllers.map(async (step) => step(this.stage)));
      await sleep(CONTROLLER_INTERVAL_MS);
    }
  }

  /** What Kubernetes itself shows to be wrong, given the HPA as it now is. */
  troubles({ spec, status }: KubeObject): string[] {
    const all = this.stage.pods();
    const pods = all.filter(runsProgram);
    if (this.requests() === 0 && pods.length === 0) return [];
    const conditions: KubeObject[] = status.conditions ?? [];
    const readings: KubeObject[] = status.currentMetrics ?? [];
    const signs = {
      "the HPA says that it cannot scale": conditions.some(
        (one) => one.type !== "ScalingLimited" && one.status === "False",
      ),
      "the HPA says that it needs more than it may ask for": conditions.some(
        ({ type, reason }) => type === "ScalingLimited" && ["TooManyReplicas", "ScaleUpLimit"].includes(reason),
      ),
      "a metric has no reading": readings.filter(({ type }) => type).length < spec.metrics.length,
      "not all pods are there and Ready": servingOf(pods).length < Math.max(pods.length, status.desiredReplicas),
      "half of the pods would do":
        pods.length > spec.minReplicas && isOversupplied(this.service.program, this.requests(), pods),
    };
    return Object.entries(signs).flatMap(([sign, shows]) => (shows ? sign : []));
  }
}
