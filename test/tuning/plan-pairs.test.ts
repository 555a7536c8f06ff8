// Which autoscaler `plan` holds against which, where sources tell environments apart or one side is a cluster.
import { describe, expect, it } from "vitest";
import { averageValue, externalMetric, hpa, inNamespace } from "../../e2e/harness/manifests.ts";
import type { CheckResult } from "../../src/commands/check/check.ts";
import { plan, type PlanRequest } from "../../src/commands/plan/plan.ts";
import { checkWithQuotas } from "../../src/commands/tuning/check-files.ts";
import { fileRequestOf } from "../../src/cli/source-options.ts";
import { DEFAULT_SETTINGS } from "../../src/diagnosis/settings.ts";
import { NoHistory } from "../../src/history/period.ts";
import { scaledObject, yaml } from "../cli/objects.ts";
import { pods, web } from "../cli/planning.ts";
import { folderWith } from "../cli/program.ts";

function read(objects: object[]) {
  const files = fileRequestOf([folderWith({ "app.yaml": yaml(...objects) })], {} as any);
  return checkWithQuotas(files, { settings: DEFAULT_SETTINGS, withSamples: false });
}

async function deployed(sources: Record<string, object[]>): Promise<CheckResult> {
  const each = Object.entries(sources).map(async ([source, objects]) =>
    (await read(objects)).results.map((result) => ({ ...result, source })),
  );
  return { results: (await Promise.all(each)).flat(), notes: [], errors: [] };
}

async function changesOf(base: PlanRequest["base"], files: CheckResult) {
  const flags = { settings: DEFAULT_SETTINGS.controller, period: {}, sampleWindowMs: 0 };
  const { items } = await plan(files, { base, flags, connect: () => Promise.reject(new NoHistory("none")) });
  return { items, lines: items.map(({ source, changes }) => `${source}: ${changes.join("; ")}`) };
}

describe("environments", () => {
  it.each<[string, Record<string, object[]>, string[]]>([
    [
      "that swap their settings have both changed",
      { prod: web({ max: 5 }), staging: web() },
      ["prod: maxReplicas 50 → 5", "staging: maxReplicas 5 → 50"],
    ],
    ["whose folders move have not changed", { live: web(), test: web({ max: 5 }) }, []],
    ["may lose an HPA that another keeps", { prod: [pods()], staging: web({ max: 5 }) }, ["prod: autoscaler removed"]],
    [
      "may each rename theirs",
      { prod: web({ name: "shop" }), staging: web({ name: "shop", max: 5 }) },
      ['prod: renamed from "web"', 'staging: renamed from "web"'],
    ],
    [
      "may be joined by a copy",
      { prod: web(), staging: web({ max: 5 }), eu: web() },
      ["eu: new autoscaler with 2 to 50 replicas, cpu target 70%"],
    ],
  ])("%s", async (_, after, expected) => {
    const base = await deployed({ prod: web(), staging: web({ max: 5 }) });
    expect((await changesOf(base, await deployed(after))).lines).toEqual(expected);
  });

  it("are not taken for the cluster by guess", async () => {
    const { items } = await changesOf(() => read(web()), await deployed({ prod: web(), staging: web({ max: 5 }) }));
    expect(items).toMatchObject([
      {
        source: "staging",
        verdict: "CannotTell",
        reasons: [{ message: expect.stringContaining("several environments") }],
      },
    ]);
  });
});

describe("a ScaledObject in a cluster, whose metrics KEDA has named", () => {
  const declared = (value: string) =>
    scaledObject({
      triggers: [
        { type: "rabbitmq", metadata: { host: "amqp://broker", queueName: "jobs", mode: "QueueLength", value } },
        { type: "our-own", metadata: { perPod: "7" } },
      ],
    });
  const generated = hpa({
    name: "keda-hpa-web",
    min: 1,
    max: 100,
    metrics: [externalMetric("s0-rabbitmq-jobs", averageValue("20")), externalMetric("s1-own", averageValue("7"))],
    metadata: {
      ownerReferences: [{ apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", name: "web", controller: true }],
    },
  });
  const dump = [pods(), declared("20"), generated].map((object: any, index) => ({
    ...object,
    metadata: {
      ...inNamespace("default", object).metadata,
      uid: `uid-${index}`,
      resourceVersion: "1",
      creationTimestamp: "2026-01-01T00:00:00Z",
    },
    status: { currentReplicas: 1, desiredReplicas: 1 },
  }));

  it.each([
    ["20", []],
    ["50", ["prod: triggers[0] value 20 → 50"]],
  ])("is compared by its triggers, with a threshold of %s", async (value, expected) => {
    const { lines } = await changesOf(() => read(dump), await deployed({ prod: [pods(), declared(value)] }));
    expect(lines).toEqual(expected);
  });
});
