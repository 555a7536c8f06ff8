import { expect, it } from "vitest";
import { demandOf } from "../../src/commands/headroom/demand.ts";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { factsOf } from "../../src/diagnosis/facts/facts.ts";
import { aPod, aSnapshot, container, WEB } from "../diagnosis/fixtures.ts";

it("doubts a reading while a resize of its own resource is not granted, and not for one of another", () => {
  const doubtWith = (requests) => {
    const resize = { state: "Infeasible", message: "", inForce: { containers: [WEB] } };
    const resized = aPod("web-0", { containers: [container("web", requests)], resize });
    const snapshot = aSnapshot({ selected: [resized, aPod("web-1")] });
    return demandOf(factsOf(snapshot), diagnose(snapshot), { factor: 3 }).doubt;
  };
  expect(doubtWith({ cpu: "500", memory: "100Mi" })).toContain("has not granted");
  expect(doubtWith({ cpu: "100m", memory: "500Gi" })).toBeUndefined();
});
