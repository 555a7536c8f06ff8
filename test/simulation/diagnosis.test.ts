// The diagnosis on seeded random workloads in motion. To try more or others: SIMULATION_SEEDS=1000-3000 make unit
import { describe, expect, it } from "vitest";
import { isReady } from "../../src/autoscaling/pod-groups.ts";
import { ROUTINE_REFRESH_MS } from "../../src/diagnosis/evidence/requests.ts";
import { behavior, headline, MINUTE, SECOND, utilization } from "../diagnosis/fixtures.ts";
import { crashState, fieldsOf } from "../diagnosis/kubelet-fixtures.ts";
import { GRACE, Observed, revision, SYNC } from "./observed.ts";
import { randomFrom } from "./random.ts";

function seeds(byDefault) {
  const [first, last] = process.env.SIMULATION_SEEDS?.split("-").map(Number) ?? [1, byDefault];
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

const alarmsOf = ({ status }) => status.findings.filter(({ severity }) => severity !== "info");
const pace = (value, periodSeconds) => ({ policies: [{ type: "Pods", value, periodSeconds }] });

/** A workload on target, and `perPod`: the millicores at which one pod is on target. */
function aWorkload(random, { hpa = {}, pods = {}, replicas = random.integer(2, 8), usageOf }: any = {}) {
  const percent = random.pick([50, 60, 70]);
  const perPod = 5 * percent;
  const startupMs = random.pick([5, 20, 45, 90]) * SECOND;
  const world = new Observed({
    hpa: { metrics: [utilization(percent)], ...hpa },
    pods: { startupMs, ...pods },
    replicas,
    load: replicas * perPod * 0.97,
    usageOf,
    syncOffset: random.pick([0, 5, 10]) * SECOND,
  });
  world.run(random.integer(1, 4) * MINUTE);
  return { world, perPod, replicas, startupMs };
}

const LOW_ON_MEMORY = "The node was low on resource: memory.";

function crash(world, pod, loop) {
  const born = world.now;
  world.deployment.doom(pod, crashing(pod, { born, ...loop }));
}
const crashing = (pod, loop) => (now) => fieldsOf(pod.name, crashState(now, loop));

/** From now on the pod loses its readiness for `downMs`, and has it for `upMs`, in turn. */
function flicker(world, pod, { downMs, upMs }) {
  const start = world.now;
  world.deployment.doom(pod, (now) => {
    const into = (now - start) % (downMs + upMs);
    const ready = into >= downMs;
    return { ready: ready ? "True" : "False", readyChangedAt: now - into + (ready ? downMs : 0) };
  });
}

describe("a sound workload never gets a warning", () => {
  function live(seed) {
    const random = randomFrom(`sound ${seed}`);
    const hpa = { behavior: random.pick([undefined, behavior(), behavior(pace(4, 30), pace(1, 60))]) };
    const limit = random.pick([undefined, 500, 1000]);
    const { world, perPod, startupMs } = aWorkload(random, { hpa, pods: { limit } });
    const level = () => random.between(2, 12) * perPod;
    let releases = 1;

    const happenings = {
      ramp() {
        const [from, to, start, length] = [world.load, level(), world.now, random.integer(2, 10) * MINUTE];
        world.load = (now) => from + ((to - from) * (now - start)) / length;
        world.run(length);
        world.load = to;
      },
      step: () => (world.load = level()),
      spike() {
        const before = world.load;
        world.load = Math.min(before * random.between(1.5, 3), 16 * perPod);
        // Without `behavior` the controller replays a short spike, which is a fault of its own.
        world.run(hpa.behavior ? random.integer(3, 24) * 5 * SECOND : 6 * MINUTE);
        world.load = before;
      },
      rollout() {
        const { asked } = world.deployment;
        const strategy = { maxSurge: Math.ceil(asked / 4), maxUnavailable: random.pick([0, Math.floor(asked / 4)]) };
        world.deployment.rollOut(revision(`v${++releases}`, { startupMs, limit }), strategy);
      },
      lostPod: () => world.deployment.lose(random.pick(world.readyPods)),
      eviction: () => world.deployment.finish(random.pick(world.readyPods), "Failed", world.now, LOW_ON_MEMORY),
      restart: () => crash(world, random.pick(world.readyPods), { runMs: 0, times: 1 }),
      kubeletRestart() {
        for (const pod of world.readyPods) flicker(world, pod, { downMs: 10 * SECOND, upMs: Infinity });
      },
    };
    for (let count = 0; count < 4; count++) {
      random.pick(Object.values(happenings))();
      world.run(random.integer(1, 60) * 5 * SECOND);
      if (random.pick([true, false])) world.restartOperator();
      // Changes of load that came closer together would make the HPA flap in earnest.
      world.run(random.integer(28, 32) * MINUTE);
    }
    return world;
  }

  it.each(seeds(100))("seed %i", (seed) => {
    const world = live(seed);
    const alarm = world.timeline.find((moment) => alarmsOf(moment).length > 0 || moment.signals.capacityShort);
    expect(alarm && `seed ${seed}:\n${world.story(alarm.at - 5 * MINUTE)}`).toBeUndefined();
    const doubt = world.timeline.find(
      ({ status }) => status.state === "Unknown" || status.reason === "ControllerStalled",
    );
    expect(doubt && `seed ${seed}:\n${world.story(doubt.at - 5 * MINUTE)}`).toBeUndefined();
  });
});

describe("a controller that stops before the load changes", () => {
  it.each(seeds(20))("is reported within a round of samples and the grace, until it is back: seed %i", (seed) => {
    const random = randomFrom(`stopped ${seed}`);
    const { world } = aWorkload(random, { replicas: random.integer(4, 8) });
    world.controllerRuns = false;
    world.run(random.integer(1, 12) * MINUTE);
    expect(world.status.state).toBe("Healthy");

    world.load *= random.pick([0.3, 1.3, 4]);
    world.run(ROUTINE_REFRESH_MS + GRACE + 2 * SYNC);
    const due = world.now;
    world.restartOperator();
    world.run(5 * MINUTE);
    const verdicts = world.timeline.flatMap(({ at, status }) => (at >= due ? headline(status) : []));
    expect(new Set(verdicts), `seed ${seed}:\n${world.story()}`).toEqual(new Set(["Unknown/ControllerStalled"]));

    world.controllerRuns = true;
    world.run(SYNC);
    expect(alarmsOf(world)).toEqual([]);
  });
});

/** Each brings its cause about, and returns the workload at the moment from which that keeps it short. */
const CAUSES = {
  CappedAtMax(random) {
    const max = random.integer(8, 12);
    const hpa = { max, behavior: random.pick([undefined, behavior()]) };
    const { world, perPod } = aWorkload(random, { hpa, pods: { limit: random.pick([undefined, 500]) } });
    world.load = max * perPod * random.between(1.35, 2.5);
    while (world.deployment.asked < max) world.run(SYNC);
    return world;
  },
  ScaleUpBlocked(random) {
    const scaleUp = random.pick([pace(1, 60), pace(2, 180), { selectPolicy: "Disabled" }]);
    const pods = { limit: random.pick([undefined, 500]) };
    const replicas = random.integer(3, 6);
    const { world, perPod } = aWorkload(random, { hpa: { behavior: behavior(scaleUp) }, pods, replicas });
    world.load = random.between(40, 50) * perPod;
    // Throttled pods may at first make the controller ask for no more than the policy allows.
    while (world.simulation.hpa.status.scalingLimited.reason !== "ScaleUpLimit") world.run(SYNC);
    return world;
  },
  HeldByNonServingPods(random) {
    const { world, replicas, startupMs } = aWorkload(random);
    if (random.pick([true, false])) {
      const crashing = revision("v2", { waitingReason: "CrashLoopBackOff" });
      world.deployment.rollOut(crashing, { maxSurge: replicas, maxUnavailable: 0 });
      world.run(SYNC);
    } else {
      for (let count = 0; count < 2 * replicas; count++) {
        world.deployment.finish(world.readyPods[0], "Succeeded", world.now);
        world.run(startupMs + 4 * SYNC);
      }
    }
    world.load = world.deployment.asked * 5 * world.simulation.hpa.metrics[0].target.percent * random.between(1.5, 1.9);
    return world;
  },
};

describe.each(Object.keys(CAUSES))("a workload that is kept short by %s", (cause) => {
  it.each(seeds(60))("is reported in time, and nothing blinks while it lasts: seed %i", (seed) => {
    const random = randomFrom(`${cause} ${seed}`);
    const world = CAUSES[cause](random);
    const began = world.now;
    for (let count = 0; count < 6; count++) {
      world.run(random.integer(6, 24) * 5 * SECOND);
      if (random.pick([true, false, false])) world.restartOperator();
      world.run(2 * MINUTE);
      // In a stuck rollout a lost pod would come back as one that crashes, which is another cause.
      const canLose = cause !== "HeldByNonServingPods" && world.readyPods.length > 3;
      if (canLose && random.pick([true, false])) world.deployment.lose(random.pick(world.readyPods));
    }

    const isReported = ({ status, signals }) =>
      status.reason === cause && status.state !== "Pending" && signals.capacityShort;
    const firstAt = world.timeline.find((moment) => moment.at > began && isReported(moment))?.at ?? Infinity;
    const due = Math.min(firstAt, began + GRACE + 5 * SYNC);
    const wrong = world.timeline.find(
      (moment) =>
        moment.at > began &&
        (moment.at >= due ? !isReported(moment) : alarmsOf(moment).some(({ reason }) => reason !== cause)),
    );
    expect(wrong && `seed ${seed}:\n${world.story(Math.max(began, wrong.at - 4 * MINUTE))}`).toBeUndefined();
  });
});

/** Each starts its failure, and says when the grace begins at the latest and what goes on happening each minute. */
const RECURRING = {
  "crash loop"(world, random) {
    const runMs = random.pick([20, 100]) * SECOND;
    for (const pod of world.readyPods) crash(world, pod, { runMs });
    world.deployment.fateOf = (pod) => crashing(pod, { born: pod.createdAt, runMs });
    const deletePods = () => world.deployment.pods.forEach((pod) => world.deployment.lose(pod));
    return { reason: "PodsRestarting", startsIn: 2 * runMs, later: deletePods };
  },
  "crash loop of one pod"(world, random) {
    const runMs = random.pick([20, 100]) * SECOND;
    world.edit({ min: world.deployment.asked });
    crash(world, world.readyPods[0], { runMs });
    return { reason: "PodsRestarting", startsIn: 2 * runMs };
  },
  "eviction each minute"(world) {
    const evict = () => world.deployment.finish(world.deployment.pods.find(isLive), "Failed", world.now, LOW_ON_MEMORY);
    return { reason: "PodsRestarting", startsIn: MINUTE, eachMinute: evict };
  },
  "flicker of readiness"(world, random) {
    const pace = { downMs: random.pick([15, 30, 120]) * SECOND, upMs: random.pick([10, 30, 45]) * SECOND };
    // Pods that were added would carry the load, and then nothing is short.
    world.edit({ min: 1, max: world.deployment.asked });
    for (const pod of world.readyPods) flicker(world, pod, pace);
    return { reason: "NoReadyPods", startsIn: 0 };
  },
};
const isLive = ({ phase }) => phase === "Running";

describe.each(Object.keys(RECURRING))("a %s", (failure) => {
  it.each(seeds(15))("is reported within the grace and a minute, as one episode: seed %i", (seed) => {
    const random = randomFrom(`${failure} ${seed}`);
    const { world } = aWorkload(random, { hpa: { max: 12 } });
    const began = world.now;
    const { reason, startsIn, eachMinute, later } = RECURRING[failure](world, random);
    for (let minute = 0; minute < 40; minute++) {
      eachMinute?.();
      if (minute === 20) later?.();
      const untilRestart = random.integer(1, 11) * 5 * SECOND;
      world.run(untilRestart);
      if (random.integer(1, 5) === 1) world.restartOperator();
      world.run(MINUTE - untilRestart);
    }

    const findingOf = (moment) => alarmsOf(moment).find((finding) => finding.reason === reason);
    const due = world.timeline.filter(({ at }) => at >= began + startsIn + GRACE + MINUTE);
    const wrong = due.find((moment) => !findingOf(moment) || findingOf(moment).since !== findingOf(due[0]).since);
    expect(wrong && `seed ${seed}:\n${world.story(Math.max(began, wrong.at - 5 * MINUTE))}`).toBeUndefined();
  });
});

/** Each brings an overshoot about, on a load that stays as it was or soon returns to that. */
const OVERSHOOTS = {
  ReplayedSpike(random) {
    const { world } = aWorkload(random);
    const before = world.load;
    world.load = before * random.between(20, 30);
    const { asked } = world.deployment;
    while (world.deployment.asked === asked) world.run(SYNC);
    world.load = before;
    return world;
  },
  StartupCPU(random) {
    const hotMs = random.pick([60, 90]) * SECOND;
    const usageOf = (pod, share, now) =>
      pod.owner.name.endsWith("v2") && isReady(pod) && now < pod.readyChangedAt + hotMs ? 1000 : share;
    const replicas = random.integer(6, 10);
    const { world, startupMs } = aWorkload(random, { hpa: { max: 3 * replicas }, replicas, usageOf });
    world.deployment.rollOut(revision("v2", { startupMs }), { maxSurge: Math.ceil(replicas / 4), maxUnavailable: 0 });
    return world;
  },
};

describe.each(Object.keys(OVERSHOOTS))("an overshoot by %s", (mechanism) => {
  it.each(seeds(30))("is reported once, without a gap: seed %i", (seed) => {
    const world = OVERSHOOTS[mechanism](randomFrom(`${mechanism} ${seed}`));
    const began = world.now;
    world.run(30 * MINUTE);
    const reported = world.timeline.map(({ status }) => status.overshoot?.mechanism);
    const changes = reported.filter((value, index) => index > 0 && value !== reported[index - 1]);
    expect(changes, `seed ${seed}:\n${world.story(began)}`).toEqual([mechanism, undefined]);
  });
});

describe("a revision that uses more for good is no overshoot", () => {
  it.each(seeds(30))("seed %i", (seed) => {
    const random = randomFrom(`heavier ${seed}`);
    const factor = random.between(1.3, 3);
    const usageOf = (pod, share) => (pod.owner.name.endsWith("v2") ? factor * share : share);
    const hpa = { behavior: random.pick([undefined, behavior()]) };
    const { world, replicas, startupMs } = aWorkload(random, { hpa, usageOf });
    const began = world.now;
    world.deployment.rollOut(revision("v2", { startupMs }), { maxSurge: Math.ceil(replicas / 4), maxUnavailable: 0 });
    world.run(30 * MINUTE);
    const alarm = world.timeline.find(({ status }) => status.overshoot);
    expect(alarm && `seed ${seed}:\n${world.story(began)}`).toBeUndefined();
  });
});
