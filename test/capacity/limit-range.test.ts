import { expect, it } from "vitest";
import { container } from "../../e2e/harness/manifests.ts";
import { limitRangeRefusal } from "../../src/capacity/limit-range.ts";
import { projectLimitRange } from "../../src/cluster/project/companions.ts";
import { projectPodSpec } from "../../src/cluster/project/pod-spec.ts";

const containers = ["web", "proxy"].map((name) => container(name, { cpu: "1" }, { cpu: "2" }));

it.each([
  ["Container", "min", "1", "1100m", "must request at least 1100m of cpu"],
  ["Container", "max", "2", "1900m", "must be limited to at most 1900m of cpu"],
  ["Container", "maxLimitRequestRatio", "2", "1.5", "at most 1.5 times its request"],
  ["Pod", "min", "2", "3", "must request at least 3 of cpu"],
  ["Pod", "max", "4", "3", "must be limited to at most 3 of cpu"],
])("a %s's %s admits the pod at %s, and refuses it at %s", (type, field, admitting, refusing, words) => {
  const under = (cpu: string) => {
    const range = projectLimitRange({ metadata: { name: "bounds" }, spec: { limits: [{ type, [field]: { cpu } }] } });
    return limitRangeRefusal([range], projectPodSpec({ spec: { containers } }));
  };
  expect([under(admitting), under(refusing)]).toEqual([undefined, expect.stringContaining(words)]);
});
