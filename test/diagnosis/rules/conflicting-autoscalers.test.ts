import { expect, it } from "vitest";
import { anHpa, CAPPED, condition, fixOf, FORBIDDEN, headline, reasonsOf, statusOf } from "../fixtures.ts";

const rival = (hpa = {}, rest = {}) => ({ hpa: anHpa({ name: "web-2", ...hpa }), sameTarget: true, asked: 2, ...rest });
const KEDA = { name: "keda-hpa-web", owner: { group: "keda.sh", kind: "ScaledObject", name: "web" } };

it("names the rival before the controller has noticed it", () => {
  const status = statusOf({ rivals: [rival()] });
  expect(headline(status)).toBe("Failing/ConflictingAutoscalers");
  expect(status.message).toContain('HPA "web-2" controls the same pods');
});

it("offers no higher maximum on a sync that the controller got through between the rival's", () => {
  const capped = { asked: 10, levels: [140], status: CAPPED };
  expect(reasonsOf(statusOf({ ...capped, rivals: [rival()] }))).toEqual(["ConflictingAutoscalers:critical"]);
  expect(reasonsOf(statusOf(capped))).toEqual(["CappedAtMax:warning"]);
});

it("keeps the generated HPA, and says the same on both", () => {
  const onHandWritten = fixOf(statusOf({ rivals: [rival(KEDA)] }));
  expect(onHandWritten).toMatch(/^Keep HPA "keda-hpa-web".*delete HPA "web"/);
  expect(fixOf(statusOf({ hpa: KEDA, rivals: [rival({ name: "web" })] }))).toBe(onHandWritten);
});

it("separates labels where the targets differ", () => {
  expect(fixOf(statusOf({ rivals: [rival({}, { sameTarget: false })] }))).toContain("Separate the workloads' labels");
});

it("passes over a rival whose own target is at zero", () => {
  expect(reasonsOf(statusOf({ rivals: [rival({}, { sameTarget: false, asked: 0 })] }))).toEqual([]);
});

it("writes the same status whichever order the controller lists the HPAs in", () => {
  const listed = (names) =>
    statusOf({
      status: {
        scalingActive: condition(
          "False",
          "AmbiguousSelector",
          `pods by selector app=web are controlled by multiple HPAs: [${names}]`,
        ),
      },
    });
  expect(listed("shop/web shop/old")).toEqual(listed("shop/old shop/web"));
  expect(listed("shop/web shop/old").message).toContain('HPA "old"');
});

it("sees no conflict over a target that does not exist", () => {
  expect(reasonsOf(statusOf({ rivals: [rival()], target: { state: "absent" }, selected: [] }))).toEqual([
    "TargetNotFound:info",
  ]);
});

it("keeps the generated HPA whatever the names", () => {
  expect(fixOf(statusOf({ rivals: [rival({ ...KEDA, name: "zeta" })] }))).toMatch(/^Keep HPA "zeta"/);
});

it("believes the controller's word where the target is unreadable, and not where it is gone", () => {
  const status = { scalingActive: condition("False", "AmbiguousSelector") };
  const on = (target) => statusOf({ status, target, selected: [] }).findings.map(({ reason }) => reason);
  expect([on(FORBIDDEN), on({ state: "absent" })]).toEqual([["ConflictingAutoscalers"], ["TargetNotFound"]]);
});
