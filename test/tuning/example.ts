import { stringify } from "yaml";
import { container, cpu, deployment, hpa } from "../../e2e/harness/manifests.ts";
import { csvOf, dailyLoad, DAY } from "./loads.ts";

export const webDeployment = (name = "web") =>
  deployment({ name, replicas: 12, containers: [container("web", { cpu: "500m", memory: "1Gi" })] });
export const manifestsOf = (...objects: object[]) => objects.map((object) => stringify(object)).join("---\n");

/** An HPA with a cautious target, and two weeks of its load. */
export const EXAMPLE = {
  "web.yaml": manifestsOf(webDeployment(), hpa({ max: 60, metrics: [cpu(50)] })),
  "cores.csv": csvOf(dailyLoad(14), 14 * DAY),
};
