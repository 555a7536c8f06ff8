import { expect, it } from "vitest";
import { DEFAULT_SETTINGS } from "../../../src/diagnosis/settings.ts";
import {
  anHpa,
  behavior,
  fixOf,
  MINUTE,
  NOW,
  patchIn,
  QUEUE,
  reasonsOf,
  SECOND,
  statusOf,
  storedHistory,
  valueMetric,
  watch,
} from "../fixtures.ts";

/** Swings between two sizes that end now, staying up and down for so many seconds. */
function swinging({ low = 10, high = 20, up, down, cycles = 3 }) {
  const entries = Array.from({ length: cycles }, (_, cycle) => (cycles - cycle) * (up + down)).flatMap((ago) => [
    [ago, high],
    [ago - up, low],
  ]);
  return storedHistory(low, entries);
}
const withWindow = (options, seconds) => ({
  ...options,
  hpa: { ...options.hpa, behavior: behavior({}, { stabilizationWindowSeconds: seconds }) },
});

it("names the smallest scale-down window that bridges the lulls", () => {
  const status = statusOf(withWindow(swinging({ up: 60, down: 60 }), 0));
  expect(status).toMatchObject({ state: "Degraded", message: "swings between 10 and 20 replicas: 5 reversals in 30m" });
  expect(fixOf(status)).toContain("behavior.scaleDown.stabilizationWindowSeconds to 80");
  expect(fixOf(status)).not.toContain("Adding any behavior");
});

it("adds the window that was already in force", () => {
  expect(fixOf(statusOf(withWindow(swinging({ up: 120, down: 30 }), 30)))).toContain(
    "scaleDown.stabilizationWindowSeconds to 80",
  );
});

it("gives short bursts a scale-up window, and says what adding behavior changes", () => {
  const fix = fixOf(statusOf(swinging({ up: 330, down: 90 })));
  expect(fix).toContain("behavior.scaleUp.stabilizationWindowSeconds to 50");
  expect(fix).toContain("Adding any behavior also changes the scale-up algorithm");
});

it("has nothing more to do once the suggested window is set, though the HPA makes one last move", () => {
  const options = withWindow(swinging({ up: 45, down: 45 }), 0);
  const { previous: _, ...later } = withWindow(options, 65);
  expect(patchIn(statusOf(options))[2]).toEqual({
    spec: { behavior: { scaleDown: { stabilizationWindowSeconds: 65 } } },
  });
  const observedChanges = [{ at: NOW + SECOND, from: 10, to: 20, manager: "kube-controller-manager", viaScale: true }];
  const { status } = watch(options, later, { ...later, asked: 20, now: NOW + SECOND, observedChanges });
  expect([fixOf(status), patchIn(status)]).toEqual([expect.stringMatching(/^Nothing more to do/), undefined]);
  const checked = statusOf({
    ...later,
    asked: 20,
    hpa: { ...later.hpa, behaviorWrittenAt: NOW },
    previous: { status },
  });
  expect(fixOf(checked)).toBe(fixOf(status));
});

it("advises again where the swings go on under the new window", () => {
  const options = withWindow(swinging({ up: 120, down: 30 }), 30);
  expect(
    patchIn(statusOf({ ...options, hpa: { ...options.hpa, behaviorWrittenAt: NOW - 400 * SECOND } })),
  ).toBeDefined();
});

it("offers no window where even the longest would not bridge the lulls", () => {
  const settings = { ...DEFAULT_SETTINGS, flapWindowMs: 600 * MINUTE };
  const status = statusOf({ ...withWindow(swinging({ up: 4000, down: 4000 }), 0), settings });
  expect([fixOf(status), patchIn(status)]).toEqual([
    expect.stringContaining("longer than any stabilization window"),
    undefined,
  ]);
});

it.each([
  ["three reversals", swinging({ up: 60, down: 60, cycles: 2 })],
  ["100 to 102 and back", swinging({ low: 100, high: 102, up: 60, down: 60, cycles: 10 })],
  ["a daily cycle", swinging({ up: 43_200, down: 43_200, cycles: 10 })],
  [
    "a steady climb",
    storedHistory(
      1,
      [2, 4, 8, 16, 32, 64].map((to, step) => [600 - step * 60, to]),
    ),
  ],
])("stays quiet about %s", (_, options) => {
  expect(reasonsOf(statusOf(options))).toEqual([]);
});

it("clears at one reversal, not at three", () => {
  const options = swinging({ up: 60, down: 60 });
  const { previous: _, ...later } = options;
  const after = (minutes) => watch(options, { ...later, now: NOW + minutes * MINUTE });
  expect(after(27.5)).toMatchObject({ signals: { directionChanges: 2 }, status: { reason: "Flapping" } });
  expect(after(28.5)).toMatchObject({ signals: { directionChanges: 1 }, status: { state: "Healthy" } });
});

it("is explained by a rival HPA, but not by one whose target is at zero", () => {
  const beside = (asked) => {
    const rivals = [{ hpa: anHpa({ name: "other" }), sameTarget: false, asked }];
    return reasonsOf(statusOf({ ...swinging({ up: 60, down: 60 }), rivals }));
  };
  expect(beside(2)).toEqual(["ConflictingAutoscalers:critical"]);
  expect(beside(0)).toEqual(["Flapping:warning"]);
});

it("does not count the changes that a moving minReplicas forces", () => {
  const options = swinging({ up: 60, down: 60 });
  const { status } = options.previous;
  const history = status.history.map((change) =>
    change.to > change.from ? { ...change, forcedBy: "minReplicas" } : change,
  );
  expect(reasonsOf(statusOf({ ...options, previous: { status: { ...status, history } } }))).toEqual([]);
});

it("offers no scale-up window that would itself be ScaleUpBlocked", () => {
  const options = withWindow(swinging({ up: 300, down: 900 }), 0);
  const settings = { ...DEFAULT_SETTINGS, flapWindowMs: 120 * MINUTE };
  expect(fixOf(statusOf({ ...options, settings }))).toContain("behavior.scaleDown");
});

it("looks again when the oldest reversal leaves the window", () => {
  const { recheckAt } = watch({ ...swinging({ up: 60, down: 60 }), metrics: [QUEUE], levels: ["10"] });
  expect(recheckAt).toBe(NOW + 25 * MINUTE + 1);
});

it.each([
  ["External", "AverageValue", true],
  ["Object", "Value", true],
  ["Pods", "AverageValue", false],
])("tells a worker on what may be a backlog that its threshold may be too low: %s %s", (type, target, told) => {
  const metrics = [valueMetric(type, "queue", target, "10")];
  const fix = fixOf(statusOf({ ...swinging({ up: 60, down: 60 }), metrics, levels: ["10"] }), "Flapping");
  const parts = [
    'If "queue" is a backlog, its threshold may be too low',
    "hpa-health tune web --service-time DURATION",
    "hpahealth.dev/service-time",
  ];
  expect(parts.filter((part) => fix.includes(part))).toEqual(told ? parts : []);
});

it.each([
  ["KEDA", "Other"],
  ["its own HPA", "Autoscaler"],
])("is quiet about a worker that %s puts to rest after each batch", (_, by) => {
  const batches = (rest) =>
    [1500, 1200, 900, 600, 300].flatMap((ago) => [
      ...(rest ? [[ago, 1, by]] : []),
      [ago - 10, 5],
      [ago - 40, 1],
      ...(rest && ago > 300 ? [[ago - 70, 0, by]] : []),
    ]);
  expect(reasonsOf(statusOf({ ...storedHistory(0, batches(true)), hpa: { min: 1 } }))).toEqual([]);
  expect(reasonsOf(statusOf({ ...storedHistory(1, batches(false)), hpa: { min: 1 } }))).toEqual(["Flapping:warning"]);
});

it("counts the swings since a worker woke", () => {
  const swings = [600, 400, 200].flatMap((ago) => [
    [ago, 6],
    [ago - 100, 2],
  ]);
  expect(reasonsOf(statusOf(storedHistory(0, [[700, 1, "Other"], ...swings])))).toEqual(["Flapping:warning"]);
});

it("never delays the scale-up of what may be a backlog, and still bridges its lulls", () => {
  const bursts = statusOf({ ...swinging({ up: 330, down: 90 }), metrics: [QUEUE], levels: ["10"] });
  expect(patchIn(bursts)).toBeUndefined();
  expect(fixOf(bursts)).toMatch(/^No window is offered.*threshold may be too low/);
  const lulls = statusOf({ ...withWindow(swinging({ up: 60, down: 60 }), 0), metrics: [QUEUE], levels: ["10"] });
  expect(patchIn(lulls)[2]).toEqual({ spec: { behavior: { scaleDown: { stabilizationWindowSeconds: 80 } } } });
});
