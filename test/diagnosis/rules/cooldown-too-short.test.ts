import { expect, it } from "vitest";
import { projectTemplate } from "../../../src/cluster/project/pod-spec.ts";
import {
  aPod,
  behavior,
  fixOf,
  headline,
  MINUTE,
  NOW,
  QUEUE,
  reasonsOf,
  SECOND,
  statusOf,
  underKeda,
  UNREADY,
  watch,
  watchEach,
} from "../fixtures.ts";
import { aScaledObject, ZERO } from "../keda-fixtures.ts";

const CONDITIONS = [
  ["Ready", "True", "ScaledObjectReady"],
  ["Active", "False", "ScalerNotActive"],
];
const keda =
  (spec = {}) =>
  (options) =>
    underKeda(
      aScaledObject(CONDITIONS, { spec: { cooldownPeriod: 30, triggers: [{ type: "prometheus" }], ...spec } }),
      { ...options, hpa: { min: 1 } },
    );
const asleep = (now, under = keda()) => under({ ...ZERO, now });

/** The moments of a wake that begins so many minutes from now. */
function wake(minutes, { seconds = 40, pod = UNREADY, under = keda() } = {}) {
  const [start, end] = [NOW + minutes * MINUTE, NOW + minutes * MINUTE + seconds * SECOND];
  const change = (at, from, to) => ({ observedChanges: [{ at, from, to, manager: "keda", viaScale: true }] });
  return [
    under({ asked: 1, now: start, selected: [aPod("web", { born: start, ...UNREADY })], ...change(start, 0, 1) }),
    under({ asked: 1, now: end - SECOND, selected: [aPod("web", { born: start, ...pod })] }),
    { ...asleep(end, under), ...change(end, 1, 0) },
  ];
}
const twice = (options) => [asleep(NOW, options?.under), ...wake(1, options), ...wake(10, options)];
const FOUND = "Degraded/CooldownTooShort";

it("reports the second wake in a row that ends before a pod is Ready", () => {
  const { status } = watch(...twice());
  expect(headline(status)).toBe(FOUND);
  expect(status.message).toContain("cooldownPeriod of 30s");
});

it("names the scale-down window of an HPA that sleeps by itself", () => {
  const hpa = { min: 0, behavior: behavior({}, { stabilizationWindowSeconds: 30 }) };
  const under = (options) => ({ ...options, status: {}, hpa, metrics: [QUEUE], levels: ["0"] });
  expect(fixOf(watch(...twice({ under })).status)).toContain("behavior.scaleDown.stabilizationWindowSeconds");
});

it("only mentions one such wake", () => {
  const { status } = watch(asleep(NOW), ...wake(1));
  expect(headline(status)).toBe("Healthy/IdleAtZero");
  expect(status.message).toContain("its last activation ended before a pod was Ready");
});

it("stays through the next wake and a restart, and a check repeats it", () => {
  const later = asleep(NOW + 30 * MINUTE);
  const verdicts = watchEach([...twice(), ...wake(20), { ...later, restart: true }]).slice(6);
  expect(new Set(verdicts.map(({ status }) => headline(status)))).toEqual(new Set([FOUND]));
  expect(headline(statusOf({ ...later, previous: { status: verdicts.at(-1).status } }))).toBe(FOUND);
});

it.each([
  ["a pod turns Ready", wake(20, { pod: {} })],
  ["the cooldown is raised", [asleep(NOW + 20 * MINUTE, keda({ cooldownPeriod: 300 }))]],
  ["a day has passed", [asleep(NOW + 25 * 60 * MINUTE)]],
])("clears when %s", (_, moments) => {
  expect(watch(...twice(), ...moments).status).toMatchObject({ reason: "IdleAtZero", findings: [] });
});

it.each([
  ["short wakes whose pod is Ready", twice({ pod: {} })],
  ["wakes that something ended before the cooldown", twice({ seconds: 10 })],
  ["two with one between that served", [asleep(NOW), ...wake(1), ...wake(5, { pod: {} }), ...wake(10)]],
  ["wakes that we did not watch", [...twice({ pod: {} }), { ...asleep(NOW + 20 * MINUTE), restart: true }]],
])("stays quiet about %s", (_, moments) => {
  expect(watch(...moments).status).toMatchObject({ state: "Healthy", findings: [] });
});

it("neither blames the cooldown nor says Healthy where the pods failed", () => {
  const { status } = watch(...twice({ pod: { ...UNREADY, waitingReason: "ImagePullBackOff" } }));
  expect(status.state).not.toBe("Healthy");
  expect(reasonsOf(status)).not.toContain("CooldownTooShort:warning");
});

const delayedBy = (initialDelaySeconds, spec) => {
  const template = projectTemplate({
    spec: { containers: [{ name: "web", readinessProbe: { initialDelaySeconds } }] },
  });
  return statusOf({ ...asleep(NOW, keda(spec)), workload: { template } });
};

it("foretells it from a probe's delay", () => {
  expect(reasonsOf(delayedBy(120))).toEqual(["CooldownTooShort:info"]);
  expect(fixOf(delayedBy(120))).toContain("above the 2m");
});

it.each([
  ["a delay within the cooldown", 20, {}],
  ["a queue, which waits for the pod", 120, { triggers: [{ type: "rabbitmq" }] }],
  ["a target that never sleeps", 120, { minReplicaCount: 1 }],
])("foretells nothing of %s", (_, seconds, spec) => {
  expect(reasonsOf(delayedBy(seconds, spec))).not.toContain("CooldownTooShort:info");
});
