import { describe, expect, it } from "vitest";
import {
  aPod,
  behavior,
  condition,
  container,
  fixOf,
  FORBIDDEN,
  MANIFEST,
  patchIn,
  pods,
  QUEUE,
  samplesOf,
  statusOf,
  utilization,
  WEB,
} from "./fixtures.ts";

describe("a missing request", () => {
  const using = (containers, usage, rest = {}) =>
    statusOf({ containers, evidence: { samples: samplesOf(pods(2), () => usage) }, ...rest });
  const template = (status) => patchIn(status)?.[2].spec.template;
  const requesting = (name, requests) => ({ name, resources: { requests } });

  it("is sized so that the present usage is on target, and the fix says so", () => {
    const status = using([container("web")], { web: { cpu: "330m" } });
    expect(patchIn(status)).toEqual([
      "Deployment/web",
      "strategic",
      { spec: { template: { spec: { containers: [requesting("web", { cpu: "500m" })] } } } },
    ]);
    expect(fixOf(status)).toContain(`Sized from the pods' present usage, that is 500m of cpu for "web"`);
  });

  it("is not sized to nothing for idle pods", () => {
    const containers = [container("proxy", {}, { role: "native-sidecar" }), container("web")];
    expect(template(using(containers, { web: { cpu: "1m" }, proxy: { cpu: "0" } })).spec).toEqual({
      initContainers: [requesting("proxy", { cpu: "10m" })],
      containers: [requesting("web", { cpu: "100m" })],
    });
  });

  it("covers every metric that lacks one", () => {
    const metrics = [utilization(70), utilization(50, "memory")];
    expect(
      template(using([container("web")], { web: { cpu: "70m", memory: "140Mi" } }, { metrics })).spec.containers,
    ).toEqual([requesting("web", { cpu: "100m", memory: "300Mi" })]);
  });

  it("goes into the annotation of a known injector", () => {
    const selected = pods(2, { containers: [WEB, container("istio-proxy")] });
    expect(template(using([WEB], { web: { cpu: "70m" }, "istio-proxy": { cpu: "20m" } }, { selected }))).toEqual({
      metadata: { annotations: { "sidecar.istio.io/proxyCPU": "30m" } },
    });
  });

  it("stays within the limit where it was zero", () => {
    const zero = container("web", { cpu: "0" }, { limits: { cpu: "120m" } });
    expect(template(using([zero], { web: { cpu: "119m" } })).spec.containers).toEqual([
      requesting("web", { cpu: "120m" }),
    ]);
  });

  it.each([
    ["there is no usage to go by", { evidence: { samples: FORBIDDEN } }],
    ["it is a manifest", { ...MANIFEST, evidence: {} }],
    ["the template is right already", { containers: [WEB], selected: pods(2, { containers: [container("web")] }) }],
    [
      "a finished pod would go on blinding the HPA",
      {
        selected: [
          ...pods(2, { containers: [container("web")] }),
          aPod("done", { phase: "Failed", containers: [container("web")] }),
        ],
      },
    ],
  ])("has no patch where %s", (_, rest) => {
    const status = using([container("web")], { web: { cpu: "70m" } }, rest);
    expect([status.reason, patchIn(status)]).toEqual(["MissingRequest", undefined]);
  });
});

describe("a wrong container", () => {
  const measuring = (containers, ...names) =>
    statusOf({ containers, metrics: [QUEUE, ...names.map((name) => utilization(70, "cpu", name))] });
  const TWO = ["alpha", "beta"].map((name) => container(name, { cpu: "1" }));

  it("is replaced in its own metric alone, if that is still where it was", () => {
    const path = "/spec/metrics/1/containerResource/container";
    expect(patchIn(measuring(TWO, "alhpa"))).toEqual([
      "HorizontalPodAutoscaler/web",
      "json",
      [
        { op: "test", path, value: "alhpa" },
        { op: "replace", path, value: "alpha" },
      ],
    ]);
  });

  it.each([
    ["nothing says which is meant", TWO, ["app"]],
    ["the other has its own metric", [WEB], ["app", "web"]],
    ["it is one that an injector has not added", [WEB], ["istio-proxy"]],
  ])("has no patch where %s", (_, containers, names) => {
    expect(patchIn(measuring(containers, ...names))).toBeUndefined();
  });
});

describe("a blocked scale-up gets the smallest edit that the model finds quick enough", () => {
  const pace = (value, periodSeconds) => ({ policies: [{ type: "Pods", value, periodSeconds }] });
  const doubling = (periodSeconds) => ({
    selectPolicy: "Max",
    policies: [
      { type: "Pods", value: 4, periodSeconds },
      { type: "Percent", value: 100, periodSeconds },
    ],
  });
  const LIMITED = { scalingLimited: condition("True", "ScaleUpLimit") };

  it.each([
    [{ selectPolicy: "Disabled" }, 200, LIMITED, { selectPolicy: "Max" }],
    [{ selectPolicy: "Disabled", ...pace(1, 600) }, 200, LIMITED, doubling(60)],
    [pace(1, 60), 3000, LIMITED, doubling(15)],
    [
      { stabilizationWindowSeconds: 900 },
      200,
      { ableToScale: condition("True", "ScaleUpStabilized") },
      { stabilizationWindowSeconds: 60 },
    ],
  ])("case %#", (scaleUp, level, status, edit) => {
    const verdict = statusOf({ levels: [level], status, hpa: { max: 100, behavior: behavior(scaleUp) } });
    expect(patchIn(verdict)[2]).toEqual({ spec: { behavior: { scaleUp: edit } } });
  });
});
