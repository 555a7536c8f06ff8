import { expect, it } from "vitest";
import { ApiRefusals } from "../../src/operator/api-refusals.ts";
import { pass, useFakeClock } from "./support.ts";

useFakeClock();

const group = "metrics.k8s.io";
const REFUSED = { group, failure: "MetricsAPIForbidden", answered: false } as const;
const ANSWERED = { group, answered: true } as const;

function setUp() {
  const told: string[] = [];
  const refusals = new ApiRefusals(15_000, (key) => told.push(key));
  for (const key of ["a", "b"]) refusals.update(key, [ANSWERED]);
  refusals.update("a", [REFUSED]);
  return { refusals, told };
}

it("takes a refusal for the HPA's own once the others have been spared for two syncs", async () => {
  const { refusals } = setUp();
  await pass(10_000);
  refusals.update("a", [REFUSED]);
  expect(refusals.msUntilOwnFault("a")).toBe(20_000);
  expect(refusals.isInOutage("a")).toBe(false);
});

it("takes it for an outage when no HPA gets an answer, though one never came to ask", () => {
  const { refusals } = setUp();
  refusals.update("b", [REFUSED]);
  refusals.update("no-target", [{ group, answered: false }]);
  expect(["a", "b", "no-target"].map((key) => refusals.isInOutage(key))).toEqual([true, true, false]);
});

it("gives the HPAs two syncs to recover from an outage, one after another", async () => {
  const { refusals, told } = setUp();
  refusals.update("b", [REFUSED]);
  await pass(600_000);
  refusals.update("b", [ANSWERED]);
  expect(told).toEqual(["a"]);
  expect(refusals.msUntilOwnFault("a")).toBe(30_000);
});

it("does not hide one API's refusal of an HPA behind another API's outage", () => {
  const { refusals } = setUp();
  refusals.update("a", [REFUSED, { ...REFUSED, group: "custom.metrics.k8s.io" }]);
  expect(refusals.isInOutage("a")).toBe(false);
});
