import { expect, it } from "vitest";
import {
  aPod,
  behavior,
  blind,
  CAPPED,
  fixOf,
  FORBIDDEN,
  NOW,
  pods,
  reasonsOf,
  rescaled,
  samplesOf,
  SECOND,
  statusOf,
  UNREADY,
  utilization,
  watch,
} from "../fixtures.ts";

const at = (seconds) => NOW + seconds * SECOND;
const young = (amount, seconds, options = {}) => pods(amount, { born: at(seconds), ...options }, `born-${seconds}`);

/** One check, with the reading worked out from each group of pods and its usage in percent. */
function moment(seconds, { step, asked = step[1], groups, resource = "cpu", ...rest }) {
  const usage = new Map(groups.flatMap(([group, percent]) => group.map((pod) => [pod, percent])));
  const selected = [...usage.keys()];
  const level = Math.floor([...usage.values()].reduce((a, b) => a + b) / usage.size);
  const unit = resource === "cpu" ? "m" : "Mi";
  return {
    now: at(seconds),
    asked,
    hpa: { max: 50, changedAt: at(seconds) },
    metrics: [utilization(70, resource)],
    levels: [level],
    status: step ? rescaled(...step, at(seconds)) : {},
    selected,
    evidence: {
      samples: samplesOf(selected, (pod) => ({ web: { [resource]: usage.get(pod) + unit } }), at(seconds)),
    },
    ...rest,
  };
}

const old = pods(10);
const SPIKING = [
  moment(0, {
    step: [10, 16],
    groups: [
      [old, 52],
      [young(3, -20, { revision: "v2" }), 200],
    ],
  }),
  moment(60, {
    step: [16, 23],
    groups: [
      [old, 42],
      [young(6, 40, { revision: "v2" }), 200],
    ],
  }),
  afterTheSteps(42),
];

function afterTheSteps(newRevisionPercent) {
  const groups = [
    [old, 42],
    [young(6, 40, { revision: "v2" }), newRevisionPercent],
  ];
  return moment(150, { asked: 23, groups });
}

it("does not take a revision that uses more for good for one that is starting", () => {
  const steps = SPIKING.slice(0, 2);
  expect(watch(...steps).status.overshoot).toBeUndefined();
  expect(watch(...steps, afterTheSteps(200)).status.overshoot).toBeUndefined();
});

it("reports during a long rollout once its first pods have cooled, and not while they use more than the old", () => {
  const withFirstPodsAt = (percent) => {
    const groups = [
      [old, 42],
      [young(6, 40, { revision: "v2" }), percent],
      [young(6, 130, { revision: "v2" }), 200],
    ];
    return watch(...SPIKING.slice(0, 2), moment(150, { asked: 23, groups })).status.overshoot;
  };
  expect(withFirstPodsAt(42)).toMatchObject({ mechanism: "StartupCPU", before: 10, peak: 23 });
  expect([withFirstPodsAt(70), withFirstPodsAt(200)]).toEqual([undefined, undefined]);
});

it("takes no low reading for proof while the newest pods may not be in it", () => {
  const replaced = young(23, 70, { revision: "v2" });
  const readings = (...levels) =>
    levels.map(([seconds, percent]) => moment(seconds, { asked: 23, groups: [[replaced, percent]] }));
  const overshootAfter = (...levels) => watch(...SPIKING.slice(0, 2), ...readings(...levels)).status.overshoot;
  expect(overshootAfter([90, 30])).toBeUndefined();
  expect(overshootAfter([90, 30], [200, 68])).toBeUndefined();
  expect(overshootAfter([90, 30], [200, 30])).toMatchObject({ mechanism: "StartupCPU", before: 10, peak: 23 });
});

it("reports start-up CPU with the sizes before and at the peak", () => {
  const { status } = watch(...SPIKING);
  expect(status).toMatchObject({
    state: "Degraded",
    message: "start-up CPU after Ready took 10 replicas to 23; the load called for 10",
  });
  expect(fixOf(status)).toContain("Hold readiness");
});

it("stands while the excess does, through a restart, and clears when it has gone", () => {
  const cooled = moment(180, { asked: 23, groups: [[pods(23), 30]] });
  const restarted = { ...cooled, previous: { status: watch(...SPIKING).status } };
  expect(watch(restarted).status.reason).toBe("Overshoot");
  expect(watch(restarted, moment(400, { asked: 10, groups: [[old, 68]] })).status.state).toBe("Healthy");
});

it("separates real growth from the start-up on top of it", () => {
  const { status } = watch(
    moment(0, { step: [10, 20], groups: [[old, 136]] }),
    moment(30, {
      step: [20, 39],
      groups: [
        [old, 68],
        [young(10, 10), 200],
      ],
    }),
  );
  expect(status.overshoot).toEqual({ before: 10, justified: 20, peak: 39, mechanism: "StartupCPU" });
});

it("waits for pods to cool where every one is new", () => {
  const first = young(10, -10);
  const allHot = moment(0, { step: [10, 20], groups: [[first, 200]] });
  expect(watch(allHot).status.state).toBe("Healthy");
  const cooling = moment(60, {
    step: [20, 34],
    groups: [
      [first, 34],
      [young(10, 20), 200],
    ],
  });
  expect(watch(allHot, cooling).status.overshoot).toMatchObject({ before: 10, peak: 34, mechanism: "StartupCPU" });
});

it("keeps reporting start-up memory, which never comes down by itself", () => {
  const starting = young(10, -20, { ...UNREADY, revision: "v2" });
  const { status } = watch(
    moment(0, {
      step: [10, 21],
      resource: "memory",
      groups: [
        [pods(8), 68],
        [starting, 95],
      ],
    }),
    moment(3600, { asked: 21, resource: "memory", groups: [[pods(21), 68]] }),
  );
  expect(status.overshoot).toMatchObject({ before: 10, peak: 21, mechanism: "StartupMemory" });
});

it("reports surge pods that raise the count below target", () => {
  const surge = moment(0, {
    step: [4, 7],
    resource: "memory",
    groups: [
      [pods(4), 60],
      [young(4, -20, { revision: "v2" }), 60],
    ],
  });
  expect(watch(surge).status.overshoot).toMatchObject({ before: 4, peak: 7, mechanism: "Rollout" });
});

it("reports an earlier spike, which an HPA without behavior keeps acting on,", () => {
  const { status } = watch(
    moment(0, { step: [2, 4], groups: [[pods(2), 700]] }),
    moment(15, { step: [4, 8], groups: [[pods(4), 1]] }),
    moment(30, { step: [8, 16], groups: [[pods(8), 1]] }),
  );
  expect(status.overshoot).toEqual({ before: 2, justified: 4, peak: 16, mechanism: "ReplayedSpike" });
});

it("stays quiet about real growth and a real burst, in a rollout too", () => {
  const fresh = young(10, 5, { revision: "v2" });
  const growth = [
    moment(0, { step: [10, 20], groups: [[old, 280]] }),
    moment(30, {
      step: [20, 40],
      groups: [
        [old, 140],
        [fresh, 140],
      ],
    }),
  ];
  expect(watch(...growth).status.overshoot).toBeUndefined();
  expect(watch(...growth, moment(90, { asked: 40, groups: [[pods(40), 17]] })).status).toMatchObject({
    state: "Healthy",
    findings: [],
  });
});

it("stays quiet while the HPA climbs back from another writer's reset", () => {
  const reset = {
    asked: 2,
    hpa: { max: 50 },
    status: { currentReplicas: 10 },
    observedChanges: [{ at: at(-10), from: 10, to: 2, manager: "helm", viaScale: false }],
  };
  const back = [
    moment(0, { step: [2, 4], groups: [[pods(2), 60]] }),
    moment(15, { step: [4, 8], groups: [[pods(4), 60]] }),
  ];
  const observed = (from, to, seconds) => ({
    observedChanges: [{ at: at(seconds), from, to, manager: "kube-controller-manager", viaScale: true }],
  });
  expect(
    watch({ asked: 10 }, reset, { ...back[0], ...observed(2, 4, 0) }, { ...back[1], ...observed(4, 8, 15) }).status
      .overshoot,
  ).toBeUndefined();
});

it("blames a rollout's unavailable pods only if the load turns out not to have grown", () => {
  const fresh = young(10, -5, { revision: "v2" });
  const halved = moment(-30, { asked: 10, groups: [[pods(5), 140]] });
  const rollout = [
    { ...halved, selected: [...pods(5), ...young(10, -30, { ...UNREADY, revision: "v2" })] },
    moment(0, {
      step: [10, 21],
      groups: [
        [pods(5), 98],
        [fresh, 98],
      ],
    }),
  ];
  const afterwards = (percent) => watch(...rollout, moment(60, { asked: 21, groups: [[pods(21), percent]] })).status;
  expect(watch(...rollout).status.overshoot).toBeUndefined();
  expect(afterwards(70).overshoot).toBeUndefined();
  expect(afterwards(33).overshoot).toMatchObject({ before: 10, peak: 21, mechanism: "Rollout" });
});

const replay = (rest = {}) => [
  moment(0, { step: [2, 4], groups: [[pods(2), 700]] }),
  moment(15, { step: [4, 8], groups: [[pods(4), 1]], ...rest }),
];

it("blames no replay where another workload's pods are in the reading, or behavior rules it out", () => {
  expect(watch(...replay()).status.overshoot).toMatchObject({ mechanism: "ReplayedSpike" });
  const selected = [...pods(4), aPod("job", { owner: { kind: "Job", name: "job" } })];
  for (const rest of [{ selected }, { hpa: { max: 50, behavior: behavior() } }]) {
    expect(watch(...replay(rest)).status.overshoot).toBeUndefined();
  }
});

it("is not judged by a single check, which cannot have seen the steps", () => {
  expect(statusOf(replay()[1]).overshoot).toBeUndefined();
});

it.each([
  ["one replica", [1, 2]],
  ["less than half", [10, 14]],
])("passes over an excess of %s", (_, step) => {
  expect(watch(moment(0, { step, groups: [[pods(step[0]), 1]] })).status.overshoot).toBeUndefined();
});

it("starts a new series after a scale-down, and after a quiet time", () => {
  const growth = moment(0, { step: [2, 20], groups: [[pods(2), 700]] });
  const again = (seconds, from) => moment(seconds, { step: [from, 2 * from], groups: [[pods(from), 1]] });
  const byController = (from, to) => ({ at: at(50), from, to, manager: "kube-controller-manager", viaScale: true });
  const observedChanges = [byController(20, 4), byController(4, 8)];
  expect(watch(growth, { ...again(60, 4), observedChanges }).memory.scaleUps).toMatchObject({ before: 4, peak: 8 });
  const quiet = moment(400, { asked: 20, groups: [[pods(20), 70]] });
  expect(watch(growth, quiet, again(500, 20)).memory.scaleUps).toMatchObject({ before: 20 });
});

it.each([45, 400])("clears where the load has grown into the replicas after %i seconds", (seconds) => {
  expect(watch(...replay(), moment(seconds, { asked: 8, groups: [[pods(8), 70]] })).status.overshoot).toBeUndefined();
});

it("blames no replay where pods that have just gone made the reading look on target", () => {
  const after = (gone) =>
    watch(
      moment(0, { asked: 2, groups: [[pods(2), 130]] }),
      moment(10, { asked: 2, groups: [[pods(2 + gone), 130]], levels: [260 / (2 + gone)] }),
      moment(15, { step: [2, 4], groups: [[pods(2), 65]] }),
    ).status;
  expect([after(2).overshoot, after(2).replicas.needed]).toEqual([undefined, 4]);
  expect(after(0).overshoot).toMatchObject({ mechanism: "ReplayedSpike" });
});

it("stands while the reading is lost", () => {
  const lost = moment(400, { asked: 8, groups: [[pods(8), 1]], status: blind("timeout") });
  expect(watch(...replay(), lost).status.overshoot).toMatchObject({ peak: 8 });
});

it("does not blame a rollout for growth beyond what its unavailable pods explain", () => {
  const halved = moment(-30, { asked: 10, groups: [[pods(5), 140]] });
  const rolling = { ...halved, selected: [...pods(5), ...young(5, -30, { ...UNREADY, revision: "v2" })] };
  const step = moment(0, {
    step: [10, 30],
    groups: [
      [pods(5), 210],
      [young(5, -20, { revision: "v2" }), 210],
    ],
  });
  expect(watch(rolling, step, moment(60, { asked: 30, groups: [[pods(30), 20]] })).status.overshoot).toBeUndefined();
});

it("holds back the cap that start-up runs into, since a higher one would be the wrong fix", () => {
  const groups = [
    [old, 42],
    [young(6, 40, { revision: "v2" }), 200],
  ];
  const atMax = moment(120, { asked: 16, groups, hpa: { max: 16 }, status: CAPPED });
  expect(reasonsOf(watch(SPIKING[0], atMax).status)).toEqual(["CappedAtMax:info"]);
});

it("knows the new revision although the scale-up has added pods to the old one too", () => {
  const groups = [
    [pods(4), 42],
    [young(6, 40, { revision: "v2" }), 200],
    [young(5, 45), 42],
  ];
  const { status } = watch(SPIKING[0], moment(60, { step: [16, 23], groups }), afterTheSteps(42));
  expect(status.overshoot).toMatchObject({ justified: 10, peak: 23 });
});

it.each([
  [{ maxSurge: "100%", maxUnavailable: "0" }, "Roll out with a smaller maxSurge, or set behavior"],
  [{ maxSurge: "1", maxUnavailable: "25%" }, "Roll out with maxUnavailable: 0, or set behavior"],
  [{ maxSurge: "25%", maxUnavailable: "0%" }, "Set behavior"],
])("advises no setting of a rollout that is in place already: %o", (rollingUpdate, advice) => {
  const groups = [
    [pods(4), 60],
    [young(4, -20, { revision: "v2" }), 60],
  ];
  expect(
    fixOf(watch(moment(0, { step: [4, 7], groups, workload: { rollingUpdate } })).status).slice(0, advice.length),
  ).toBe(advice);
});

it("does not ask for behavior once there is one", () => {
  const edited = moment(30, { asked: 8, groups: [[pods(8), 1]], hpa: { max: 50, behavior: behavior() } });
  expect(fixOf(watch(...replay(), edited).status)).toMatch(/^Nothing more to do/);
});

it.each([
  ["a scale-down", { step: [8, 4], groups: [[pods(4), 1]] }],
  ["a wake from zero", { step: [0, 4], groups: [[pods(4), 1]] }],
  ["a step whose pods cannot be read", { step: [4, 8], groups: [[pods(4), 1]], pods: FORBIDDEN }],
])("begins no series with %s", (_, options) => {
  expect(watch(moment(0, options)).memory.scaleUps).toBeUndefined();
});

it.each([
  [
    "are below target",
    [
      [pods(4), 20],
      [young(4, -20), 60],
    ],
  ],
  [
    "are no busier than the old ones",
    [
      [pods(4), 140],
      [young(4, -20), 150],
    ],
  ],
])("sees no start-up in young pods that %s", (_, groups) => {
  expect(
    watch(moment(0, { step: [8, 16], groups, hpa: { max: 50, behavior: behavior() } })).memory.scaleUps,
  ).toMatchObject({ justified: 16, mechanism: undefined });
});

it("takes no pod for established that was still starting when its sample was taken", () => {
  const first = young(6, -70);
  const { status } = watch(
    moment(0, { step: [6, 14], groups: [[first, 200]] }),
    moment(75, {
      asked: 14,
      groups: [
        [first, 28],
        [young(8, 0), 200],
      ],
    }),
  );
  expect(status.overshoot).toMatchObject({ before: 6, peak: 14, mechanism: "StartupCPU" });
});
