// Pods at their CPU limit under HPAs that scale on something else, and sound ones that look like them.
import { type Load, shareOf } from "../harness/load.ts";
import {
  averageValue,
  container,
  containerCpu,
  deployment,
  externalMetric,
  hpa,
  memory,
} from "../harness/manifests.ts";
import type { Scenario } from "./scenario.ts";

const LIMIT = 100;
const WEB = container("web", { cpu: "100m", memory: "100Mi" }, { cpu: `${LIMIT}m` });
const withAgent = (request: string, limit?: string) =>
  deployment({ containers: [WEB, container("agent", { cpu: request }, limit ? { cpu: limit } : undefined)] });

/** Four pods carry it, and two are throttled. */
const overloaded =
  (agent?: number): Load =>
  (pod, pods) => ({
    web: { cpu: Math.min(LIMIT, shareOf(260, pod, pods)), memory: 30 },
    ...(agent !== undefined && { agent: { cpu: agent } }),
  });

const THROTTLED = { state: "Degraded", reason: "ThrottledNotScaling", replicas: { asked: 2 } } as const;
const ON_WEB = containerCpu("web", 70);

export const COPING: Scenario[] = [
  {
    name: "throttled-on-memory-alone",
    objects: [deployment({ containers: [WEB] }), hpa({ metrics: [memory(70)] })],
    load: overloaded(),
    expected: { ...THROTTLED, names: ['"web"', "100m", '"memory"'], fixNames: ["ContainerResource"] },
    fix: (s) => s.edit(hpa({ metrics: [memory(70), ON_WEB], max: 4 })),
  },
  {
    name: "throttled-behind-a-sidecar-metric",
    objects: [withAgent("100m"), hpa({ metrics: [containerCpu("agent", 70)] })],
    load: overloaded(5),
    expected: { ...THROTTLED, names: ['container "agent"'] },
  },
  {
    name: "throttled-and-diluted",
    objects: [withAgent("900m"), hpa()],
    load: overloaded(5),
    expected: { ...THROTTLED, names: ["average"], findings: { SidecarSkew: "warning" } },
    fix: (s) => s.edit(hpa({ metrics: [ON_WEB], max: 4 })),
  },
  {
    name: "throttled-sidecar-alone",
    objects: [withAgent("50m", "50m"), hpa({ metrics: [ON_WEB] })],
    load: () => ({ web: { cpu: 20 }, agent: { cpu: 50 } }),
    expected: { state: "Healthy", reason: "IdleAtMin" },
  },
  {
    name: "workers-flat-out",
    objects: [deployment({ containers: [WEB] }), hpa({ metrics: [externalMetric("queue", averageValue("10"))] })],
    load: overloaded(),
    metrics: { queue: 20 },
    expected: { state: "Healthy", reason: "OnTarget", findings: { ThrottledNotScaling: "info" } },
  },
];
