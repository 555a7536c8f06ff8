import { expect, it } from "vitest";
import {
  aWorkload,
  blind,
  FORBIDDEN,
  headline,
  MINUTE,
  NOW,
  patchIn,
  pods,
  reasonsOf,
  SECOND,
  statusOf,
  underKeda,
  watch,
} from "../fixtures.ts";
import { aScaledObject, warned, withoutHpa, ZERO } from "../keda-fixtures.ts";

const SAYS = "no scaler found for type: rabitmq";
const CHECK_FAILED = ["Ready", "False", "ScaledObjectCheckFailed", SAYS];
const REFUSED = aScaledObject([CHECK_FAILED]);
const READY = aScaledObject([["Ready", "True", "ScaledObjectReady"]]);

it.each([
  ["no HPA", withoutHpa(REFUSED), "critical", "nothing scales"],
  ["an HPA at zero", underKeda(REFUSED, ZERO), "critical", "nothing wakes"],
  ["an HPA that works", underKeda(REFUSED, {}), "warning", "last accepted"],
  ["a blind HPA", underKeda(REFUSED, { status: blind("rpc error", { type: "External" }) }), "warning", "no value"],
])("is the one finding with %s, in KEDA's words", (_, options, severity, effect) => {
  const status = statusOf({ ...options, ...warned(["ScaledObjectCheckFailed", SAYS]) });
  expect(reasonsOf(status)).toEqual([`ScalerRefused:${severity}`]);
  expect(status.message).toMatch(new RegExp(`${effect}.*${SAYS}$`));
});

it("dates the refusal by its Event in a single check, and not by pods that have just come", () => {
  const since = (at) =>
    statusOf(
      underKeda(REFUSED, {
        selected: pods(2, { born: NOW - SECOND }),
        ...warned(["ScaledObjectCheckFailed", SAYS, at]),
      }),
    );
  expect([NOW - 10 * MINUTE, NOW - 10 * SECOND].map((at) => since(at).state)).toEqual(["Degraded", "Pending"]);
});

it("gives an edit no age without its Event, and a new ScaledObject its own", () => {
  expect([underKeda(REFUSED, {}), withoutHpa(REFUSED)].map((options) => statusOf(options).state)).toEqual([
    "Pending",
    "Failing",
  ]);
});

it("offers the target that was meant", () => {
  const wrong = aScaledObject([CHECK_FAILED], { spec: { scaleTargetRef: { name: "wbe" } } });
  const status = statusOf(withoutHpa(wrong, { target: { state: "absent" }, selected: [], neighbours: [aWorkload()] }));
  expect(patchIn(status)).toMatchObject(["ScaledObject/web", "merge", { spec: { scaleTargetRef: { name: "web" } } }]);
});

it("dates a ScaledObject that KEDA has never looked at by its creation", () => {
  expect(headline(statusOf(withoutHpa(aScaledObject([]))))).toBe("Failing/ScalerRefused");
});

it("gives KEDA a grace period to make the HPA", () => {
  const after = (ms) => watch(underKeda(READY, {}), withoutHpa(READY), withoutHpa(READY, { now: NOW + ms })).status;
  expect([MINUTE, 3 * MINUTE].map((ms) => headline(after(ms)))).toEqual(["Pending/WarmingUp", "Failing/ScalerRefused"]);
});

it("quotes KEDA where it cannot put a pause in force", () => {
  const says = 'failed to parse paused replica count: strconv.ParseInt: parsing "two": invalid syntax';
  const annotations = { "autoscaling.keda.sh/paused-replicas": "two" };
  const status = statusOf(
    withoutHpa(
      aScaledObject([["Ready", "False", "ScaledObjectCheckFailed", says]], { annotations }),
      warned(["ScaledObjectCheckFailed", says]),
    ),
  );
  expect(reasonsOf(status)).toEqual(["ScalerRefused:warning"]);
  expect(status.message).toContain(says);
});

it("is quiet in a pause that began while a trigger failed", () => {
  const annotations = { "autoscaling.keda.sh/paused-replicas": "2" };
  const status = statusOf(withoutHpa(aScaledObject([["Ready", "False", "TriggerError"]], { annotations })));
  expect(status).toMatchObject({ reason: "Paused", findings: [] });
});

it("is quiet in a pause", () => {
  const paused = aScaledObject([], { annotations: { "autoscaling.keda.sh/paused": "true" } });
  expect(statusOf(withoutHpa(paused))).toMatchObject({ state: "Inactive", reason: "Paused", findings: [] });
});

it.each([
  ["keda-operator is down", withoutHpa(READY, { kedaSilent: true })],
  ["the ScaledObject has become unreadable", { ...withoutHpa(READY), owners: { scaledObject: FORBIDDEN } }],
  ["KEDA gives a reason that we do not know, at zero", underKeda(aScaledObject([["Ready", "False", "New"]]), ZERO)],
])("cannot tell where %s", (_, options) => {
  expect(statusOf(options)).toMatchObject({ state: "Unknown", reason: "InputUnreadable", findings: [] });
});
