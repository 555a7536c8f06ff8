import { expect, it } from "vitest";
import { fieldNamesOf } from "../../src/tuning/model/field-names.ts";

const external = (name: string): any => ({ type: "External", name });
const CPU: any = { type: "Resource", name: "cpu" };
const keda = (spec: object): any => ({ asWritten: { spec } });
const [SQS, KAFKA] = [{ type: "aws-sqs-queue" }, { type: "kafka" }];

it.each([
  ["an HPA", [external("jobs"), CPU], undefined, ["jobs target", "cpu target"]],
  ["a trigger", [external("s0-sqs"), CPU], keda({ triggers: [SQS, { type: "cpu" }] }), ["queueLength", "cpu target"]],
  [
    "two triggers",
    [external("s0-sqs"), external("s1-kafka")],
    keda({ triggers: [SQS, KAFKA] }),
    ["triggers[0] queueLength", "triggers[1] lagThreshold"],
  ],
  ["an unknown scaler", [external("s0-pulsar")], keda({ triggers: [{ type: "pulsar" }] }), ["pulsar threshold"]],
  [
    "a formula",
    [external("composite-metric")],
    keda({ triggers: [SQS, KAFKA], advanced: { scalingModifiers: { formula: "a + b" } } }),
    ["scalingModifiers.target"],
  ],
])("names the target of %s as its manifest does", (_, metrics, scaledObject, targets) => {
  expect(fieldNamesOf(metrics, scaledObject).targets).toEqual(targets);
});
