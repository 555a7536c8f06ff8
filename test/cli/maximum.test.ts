// The one maximum that `tune` and `headroom` advise, and the quota's say in it. `check` has it in its rule's test.
import { describe, expect, it } from "vitest";
import { container, cpu, deployment, hpa, quota } from "../../e2e/harness/manifests.ts";
import { manifestsOf } from "../tuning/example.ts";
import { csvOf, DAY, MINUTE } from "../tuning/loads.ts";
import { withSpec } from "./objects.ts";
import { folderWith, hpaHealth } from "./program.ts";

const workload = (requests: object) =>
  withSpec(deployment({ containers: [container("web", requests)] }), { replicas: undefined });

async function ask(objects: object[], cores: number, factor = 1) {
  const cwd = folderWith({ "web.yaml": manifestsOf(...objects), "load.csv": csvOf(() => cores, 7 * DAY, MINUTE) });
  const first = async (...args: string[]) =>
    JSON.parse((await hpaHealth([...args, "-f=web.yaml", "-o=json"], { cwd })).stdout).items[0];
  const [tuned, headroom] = await Promise.all([
    first("tune", "--load=load.csv", "--sync-period=60s"),
    first("headroom", `--factor=${factor}`),
  ]);
  return { tuned, option: tuned.options.find(({ goal }) => goal === tuned.recommended), headroom };
}

describe.concurrent("a load that needs 12 pods under a maximum of 5", () => {
  const capped = (annotations = {}) => [
    workload({ cpu: "500m" }),
    hpa({ min: 4, max: 5, metrics: [cpu(50)], metadata: { annotations } }),
  ];

  it.each([
    [{}, 15, false],
    [{ "hpahealth.dev/max-cap": "13" }, 13, false],
    [{ "hpahealth.dev/max-cap": "8" }, 8, true],
  ])("with the annotations %j gets %d from both", async (annotations, maxReplicas, isTooFew) => {
    const { tuned, option, headroom } = await ask(capped(annotations), 3, 3);
    const body = JSON.stringify({ spec: { maxReplicas } });
    expect([option.patches[0].body, headroom.patch.body]).toEqual([body, body]);
    for (const text of [tuned.remarks.join(), headroom.note ?? ""])
      expect(text.includes("needs 12 replicas")).toBe(isTooFew);
  });

  it("is promised no relief that the quota would refuse", async () => {
    const { tuned } = await ask([...capped(), quota({ pods: 5 })], 3);
    expect(tuned).toMatchObject({ atRisk: true, options: [], peakFactor: 0.41 });
    expect(tuned.message).toContain("the peak needs 12 pods, and the quota allows 5");
  });
});

describe.concurrent("pods of one core, of which two idle", () => {
  const idle = [workload({ cpu: "1", memory: "4Gi" }), hpa({ min: 2, max: 10 })];

  it("carry the multiple of the peak that headroom works out", async () => {
    // headroom takes the load to fill minReplicas.
    const { tuned, headroom } = await ask([...idle, quota({ "requests.memory": "28Gi" })], 1.4);
    expect([tuned.peakFactor, headroom.factor]).toEqual([3.5, 3.5]);
  });

  it("get no smaller than lets the quota take three times the peak", async () => {
    const [free, bound] = await Promise.all(
      [[], [quota({ "requests.memory": "8Gi" })]].map((quotas) => ask([...idle, ...quotas], 0.34)),
    );
    expect([free!.option.changes, bound!.option.changes]).toEqual([["cpu request 1 → 500m"], ["cpu request 1 → 750m"]]);
    expect(bound!.option.peakFactor).toBeGreaterThanOrEqual(3);
  });
});
