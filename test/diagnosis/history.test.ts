import { expect, it } from "vitest";
import { anHpa, MINUTE, NOW, rescaled, SECOND, statusOf, watch } from "./fixtures.ts";

const change = (from, to, manager, { viaScale = true, at = NOW } = {}) => ({ at, from, to, manager, viaScale });
const CONTROLLER = "kube-controller-manager";
const entries = ({ status }) => status.history.map(({ from, to, by }) => `${from}>${to} ${by}`);

it("records each change with its writer", () => {
  const observedChanges = [
    change(2, 4, CONTROLLER),
    change(4, 3, "kubectl"),
    change(3, 2, "helm", { viaScale: false }),
  ];
  const verdict = watch({}, { observedChanges });
  expect(entries(verdict)).toEqual(["2>4 Autoscaler", "4>3 Other", "3>2 Other"]);
  expect(verdict.status.history[1]).toEqual({
    time: "2030-01-01T12:00:00Z",
    from: 4,
    to: 3,
    by: "Other",
    manager: "kubectl",
    viaScale: true,
  });
});

it("learns the controller's name on a distribution that changes it", () => {
  const seen = { asked: 4, observedChanges: [change(2, 4, "k3s")] };
  const confirmed = { asked: 4, status: rescaled(2, 4) };
  expect(entries(watch({}, seen))).toEqual(["2>4 Other"]);
  expect(entries(watch({}, seen, confirmed, { asked: 6, observedChanges: [change(4, 6, "k3s")] }))).toEqual([
    "2>4 Autoscaler",
    "4>6 Autoscaler",
  ]);
});

it("attributes a change during downtime to nobody", () => {
  expect(entries(watch({ asked: 5, status: rescaled(2, 5), previous: { status: statusOf({}) } }))).toEqual([
    "2>5 Unknown",
  ]);
});

it("takes over from a leader without losing or repeating a change", () => {
  const at = (seconds) => ({ at: NOW + seconds * SECOND });
  const seenByBoth = [
    change(2, 4, CONTROLLER, at(0)),
    change(4, 2, CONTROLLER, at(4)),
    change(2, 4, CONTROLLER, at(8)),
  ];
  const { status } = watch({}, { asked: 4, observedChanges: seenByBoth });
  const standby = watch({
    asked: 3,
    previous: { status },
    observedChanges: [...seenByBoth, change(4, 3, CONTROLLER, at(12))],
  });
  expect(entries(standby)).toEqual(["2>4 Autoscaler", "4>2 Autoscaler", "2>4 Autoscaler", "4>3 Autoscaler"]);
});

it("keeps the last hundred", () => {
  const observedChanges = Array.from({ length: 150 }, (_, index) => change(index, index + 1, CONTROLLER));
  const { history } = watch({ asked: 150, observedChanges }).status;
  expect([history.length, history[0].from, history.at(-1).to]).toEqual([100, 50, 150]);
});

it("starts afresh for another target, but not for one that is re-created", () => {
  const scaled = [{}, { asked: 4, observedChanges: [change(2, 4, CONTROLLER)] }];
  expect(entries(watch(...scaled, { asked: 7, workload: { name: "api" } }))).toEqual([]);
  expect(entries(watch(...scaled, { target: { state: "absent" } }, { asked: 4, workload: { uid: "new" } }))).toEqual([
    "2>4 Autoscaler",
  ]);
});

it.each([
  ["does not go through /scale", { observedChanges: [change(2, 4, CONTROLLER, { viaScale: false })] }],
  ["may be a rival HPA's", { rivals: [{ hpa: anHpa({ name: "other" }), sameTarget: true }] }],
])("does not give the HPA a change that %s", (_, options) => {
  expect(entries(watch({}, { asked: 4, observedChanges: [change(2, 4, CONTROLLER)], ...options }))).toEqual([
    "2>4 Other",
  ]);
});

it.each([rescaled(3, 4), rescaled(2, 5), rescaled(2, 4, NOW - MINUTE)])(
  "lets no other rescale claim a change (case %#)",
  (status) => {
    expect(entries(watch({}, { asked: 4, observedChanges: [change(2, 4, "helm")], status }))).toEqual(["2>4 Other"]);
  },
);

it("does not take a writer for the controller because it has written before", () => {
  const observedChanges = [change(2, 4, "kubectl"), change(4, 6, "kubectl")];
  expect(entries(watch({}, { asked: 6, observedChanges }))).toEqual(["2>4 Other", "4>6 Other"]);
});

it.each([
  [1, 2, "minReplicas"],
  [12, 10, "maxReplicas"],
  [4, 2, undefined],
  [1, 4, undefined],
  [8, 10, undefined],
  [12, 8, undefined],
])("marks a change from %i to %i as forced by %s", (from, to, bound) => {
  const { history } = watch({ asked: to, observedChanges: [change(from, to, CONTROLLER)] }).status;
  expect(history[0].forcedBy).toBe(bound);
});

it("takes from a standby only what came after the last stored change, where it missed that one", () => {
  const { status } = watch({}, { asked: 4, observedChanges: [change(2, 4, CONTROLLER)] });
  const observedChanges = [
    change(1, 2, CONTROLLER, { at: NOW - MINUTE }),
    change(4, 6, CONTROLLER, { at: NOW + MINUTE }),
  ];
  expect(entries(watch({ asked: 6, previous: { status }, observedChanges }))).toEqual([
    "2>4 Autoscaler",
    "4>6 Autoscaler",
  ]);
});

it("knows the leader's changes by their generation, however late a standby has seen them", () => {
  const seenAt = (at) =>
    [
      [2, 4],
      [4, 2],
      [2, 4],
    ].map(([from, to], step) => ({ ...change(from, to, CONTROLLER, { at }), generation: 2 + step }));
  const { status } = watch({}, { asked: 4, observedChanges: seenAt(NOW) });
  const takeOver = (generation) =>
    watch({ asked: 4, workload: { generation }, previous: { status }, observedChanges: seenAt(NOW + MINUTE) });
  expect(takeOver(4).status.history).toEqual(status.history);
});
