import { describe, expect, it } from "vitest";
import { changeSetOf, remedyOf } from "../../src/changes/remedy.ts";
import { factsOf } from "../../src/diagnosis/facts/facts.ts";
import { aSnapshot, CAPPED, container, LONG_AGO, pods, samplesOf, statusOf } from "../diagnosis/fixtures.ts";

const requesting = (cpu) => [container("web", { cpu, memory: "100Mi" })];
const CUT = pods(2, { containers: requesting("25m") });
const ROLLED_OUT = { rolledOutAt: LONG_AGO };
const vertical = (rewrites) => [
  { kind: "VerticalPodAutoscaler", name: "sizer", rewrites: new Map(Object.entries(rewrites)) },
];
const editOf = (resource) => ({
  field: "resources",
  containers: ["web"],
  requests: [{ container: { name: "web", role: "regular" }, resource, quantity: "100m" }],
});
const factsFor = (options) => factsOf(aSnapshot({ containers: requesting("1"), ...options }));

describe("a request gets no patch", () => {
  it.each([
    ['VerticalPodAutoscaler "sizer" sets the cpu request', { companions: vertical({ "*": ["cpu"] }) }],
    [
      `VerticalPodAutoscaler "sizer" has changed the cpu request of "web" from the template's 1 to 25m`,
      { companions: vertical({ web: ["cpu"] }), selected: CUT, workload: ROLLED_OUT },
    ],
    ["such as a VPA or a webhook, has changed the cpu request", { selected: CUT, workload: ROLLED_OUT }],
    ["from the template's 1 to 25m", { selected: CUT, workload: { updateRevision: "web-v1" } }],
  ])("where %s", (words, options) => {
    const facts = factsFor(options);
    expect(remedyOf(facts, editOf("cpu"))).toEqual({ note: expect.stringContaining(words) });
    expect(changeSetOf(facts, editOf("cpu"))).toBeUndefined();
    expect(remedyOf(facts, editOf("memory")).patch).toBeDefined();
  });
});

it.each([
  ["a VPA that is off", { companions: vertical({}) }],
  ["a VPA for another container", { companions: vertical({ "*": [], proxy: ["cpu"] }) }],
  ["pods that a rollout has yet to replace", { selected: CUT }],
  ["the pods of a paused Deployment", { selected: CUT, workload: { ...ROLLED_OUT, paused: true } }],
  ["a StatefulSet's pods of an earlier revision", { selected: CUT, workload: { updateRevision: "web-v2" } }],
  [
    "one pod that was resized",
    { selected: [CUT[0], ...pods(1, { containers: requesting("1") }, "other")], workload: ROLLED_OUT },
  ],
  ["a LimitRange's default", { containers: [container("web")], selected: CUT, workload: ROLLED_OUT }],
])("takes no override from %s", (_, options) => {
  expect(remedyOf(factsFor(options), editOf("cpu")).patch).toBeDefined();
});

it("names the VPA in the finding that would have cut the template", () => {
  const { findings } = statusOf({
    containers: requesting("1"),
    selected: CUT,
    workload: ROLLED_OUT,
    companions: vertical({ "*": ["cpu"] }),
    hpa: { min: 1, max: 2 },
    levels: [260],
    status: CAPPED,
    evidence: { samples: samplesOf(CUT, () => ({ web: { cpu: "65m" } })) },
  });
  expect(findings).toMatchObject([
    { reason: "CappedAtMax", patch: undefined, fix: expect.stringContaining('VerticalPodAutoscaler "sizer"') },
    { reason: "VerticalConflict", evidence: [expect.stringContaining("1 to 25m")] },
  ]);
});
