// Whatever is asked of whichever autoscaler, a patch that we write leaves an object that passes our own validation.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { averageValue, container, cpu, deployment, externalMetric, hpa, memory } from "../../e2e/harness/manifests.ts";
import { fieldAt, pathOfPointer, withAssignments } from "../../src/changes/fields.ts";
import { changeSetOf, remedyOf } from "../../src/changes/remedy.ts";
import { checkFiles } from "../../src/commands/check/check-files.ts";
import { merged } from "../../src/common/merge-patch.ts";
import { factsOf } from "../../src/diagnosis/facts/facts.ts";
import { DEFAULT_SETTINGS } from "../../src/diagnosis/settings.ts";
import { objectsIn } from "../../src/manifests/edit/edited.ts";
import { refuseBrokenPremises, wantedAssignments } from "../../src/manifests/edit/wanted.ts";
import { problemOf } from "../../src/manifests/validate/validate.ts";
import { CPU_TRIGGER, scaledObject } from "../cli/objects.ts";
import { asDocuments, folderWith } from "../cli/program.ts";

const TRIGGERS = [
  ...Object.entries({
    kafka: "lagThreshold",
    "apache-kafka": "lagThreshold",
    "nats-jetstream": "lagThreshold",
    "aws-sqs-queue": "queueLength",
    "azure-queue": "queueLength",
    "azure-servicebus": "messageCount",
    redis: "listLength",
    "redis-cluster": "listLength",
    rabbitmq: "queueLength",
    "gcp-pubsub": "value",
    prometheus: "threshold",
  }).flatMap(([type, field]) => [
    { type, metadata: { [field]: "5" } },
    { type, metadata: {} },
  ]),
  { type: "rabbitmq", metadata: { mode: "MessageRate", value: "2.5" } },
  { type: "a-later-scaler", metadata: { threshold: "5" } },
];

const someBehavior = fc.constantFrom(undefined, { scaleUp: { stabilizationWindowSeconds: 30 } });

const autoscalers = fc.oneof(
  fc
    .tuple(fc.shuffledSubarray([cpu(70), memory(60), externalMetric("jobs", averageValue("5"))]), someBehavior)
    .map(([metrics, behavior]) => merged(hpa({ metrics }), { spec: { behavior } })),
  {
    weight: 4,
    arbitrary: fc
      .tuple(fc.shuffledSubarray(TRIGGERS, { minLength: 1, maxLength: 2 }), fc.boolean(), someBehavior)
      .map(([triggers, hasCpu, behavior]) =>
        scaledObject({
          triggers: hasCpu ? [CPU_TRIGGER, ...triggers] : triggers,
          advanced: behavior && { horizontalPodAutoscalerConfig: { behavior } },
        }),
      ),
  },
);

const maybe = <T>(values: fc.Arbitrary<T>) => fc.option(values, { nil: undefined });
const wishes = fc.record({
  minReplicas: maybe(fc.integer({ min: 1, max: 3 })),
  maxReplicas: maybe(fc.integer({ min: 3, max: 500 })),
  behavior: maybe(fc.record({ scaleDown: fc.record({ stabilizationWindowSeconds: fc.nat(3600) }) })),
  milli: fc.oneof(
    fc.integer({ min: 1, max: 90_000 }),
    fc.integer({ min: 1, max: 90 }).map((whole) => 1000 * whole),
  ),
  percent: fc.integer({ min: 1, max: 200 }),
  dropsFirst: fc.boolean(),
});

const folder = folderWith();

async function factsFor(autoscaler: object) {
  const file = join(folder, "app.yaml");
  writeFileSync(
    file,
    asDocuments(deployment({ containers: [container("web", { cpu: "1", memory: "1Gi" })] }), autoscaler),
  );
  const files = { paths: [file], excluded: [], namespaces: [], onProgress: () => {} };
  const { results } = await checkFiles(files, { settings: DEFAULT_SETTINGS, withSamples: false });
  return factsOf(results[0].snapshot);
}

function patched(object: unknown, { type, body }: any) {
  if (type !== "json") return merged(object, JSON.parse(body));
  return JSON.parse(body).reduce((before: unknown, { op, path, value }: any) => {
    const steps = pathOfPointer(path);
    const present = fieldAt(before, steps);
    const needed = op === "add" ? fieldAt(before, steps.slice(0, -1)) : present;
    assert(op === "test" ? present === value : needed !== undefined, `${op} ${path} fails`);
    return op === "test" ? before : withAssignments(before, [{ path: steps, to: value }]);
  }, object);
}

const manifestOf = (body: unknown) => objectsIn({ file: "app.yaml", text: JSON.stringify(body) })[0];

it("gives a valid object, the same by the patch as by fix", async () => {
  let written = 0;
  const property = fc.asyncProperty(
    autoscalers,
    wishes,
    async (autoscaler, { milli, percent, dropsFirst, ...rest }) => {
      const facts = await factsFor(autoscaler);
      const { metrics } = facts.hpa;
      const without = dropsFirst && metrics.length > 1 ? metrics.slice(0, 1) : undefined;
      const kept = metrics.filter((metric) => !without?.includes(metric));
      const targets = new Map(kept.map((metric) => [metric, metric.target.type === "Utilization" ? percent : milli]));
      const edit = { field: "settings", to: { ...rest, targets, without } } as const;
      const { patch } = remedyOf(facts, edit);
      if (!patch) return;
      written++;

      const before = manifestOf(autoscaler);
      const after = manifestOf(patched(before.body, patch));
      expect(problemOf(after)).toBeUndefined();
      const reread = await factsFor(after.body);
      expect(reread.hpa.metrics.map(({ target }) => Number(target.percent ?? target.milli))).toEqual([
        ...targets.values(),
      ]);

      const { changes, restsOn } = changeSetOf(facts, edit)!;
      refuseBrokenPremises(
        before,
        restsOn.filter(({ object }) => object.kind === before.kind),
      );
      expect(wantedAssignments(after, changes)).toEqual([]);
      const placed = manifestOf(withAssignments(before.body, wantedAssignments(before, changes)));
      expect(problemOf(placed)).toBeUndefined();
      expect((await factsFor(placed.body)).hpa.metrics).toEqual(reread.hpa.metrics);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(written).toBeGreaterThan(120);
});

it.each([
  ["kafka", { lagThreshold: "10" }, 7600, undefined],
  ["kafka", { lagThreshold: "10" }, 8000, { lagThreshold: "8" }],
  ["prometheus", { threshold: "10" }, 7600, { threshold: "7.6" }],
  ["rabbitmq", {}, 100_000, { mode: "QueueLength", value: "100" }],
  ["rabbitmq", { queueLength: "20" }, 100_000, { queueLength: "100" }],
])("writes for %s with %j and a target of %im: %j", async (type, metadata, milli, expected) => {
  const autoscaler = scaledObject({ triggers: [{ type, metadata }] });
  const facts = await factsFor(autoscaler);
  const { patch } = remedyOf(facts, { field: "settings", to: { targets: new Map([[facts.hpa.metrics[0], milli]]) } });
  expect(patch && patched(autoscaler, patch).spec.triggers[0].metadata).toEqual(expected);
});
