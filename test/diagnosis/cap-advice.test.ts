// What CappedAtMax advises, given what the reading did as pods came.
import { describe, expect, it } from "vitest";
import {
  behavior,
  CAPPED,
  condition,
  container,
  fixOf,
  FORBIDDEN,
  headline,
  MINUTE,
  NOW,
  patchIn,
  pods,
  QUEUE,
  rescaled,
  samplesOf,
  statusOf,
  utilization,
  valueMetric,
  watch,
} from "./fixtures.ts";

/** The verdict after the HPA has gone through these sizes, a minute apart. `levelAt` gives the reading at each. */
function climb(sizes, levelAt, { cpu = "70m", ...rest } = {}) {
  const max = sizes.at(-1);
  const moments = sizes.map((asked, step) => {
    const now = NOW + step * MINUTE;
    const status = asked === max ? CAPPED : { scalingLimited: condition("True", "ScaleUpLimit") };
    const evidence = { samples: cpu ? samplesOf(pods(asked), () => ({ web: { cpu } }), now) : FORBIDDEN };
    return { now, asked, hpa: { max }, levels: [levelAt(asked, step)], status, evidence, ...rest };
  });
  const verdict = watch(...moments);
  return { ...verdict, fix: fixOf(verdict.status), patch: patchIn(verdict.status), last: moments.at(-1) };
}

const outcome = ({ status, signals, patch }) => ({
  needed: status.replicas.needed,
  pages: signals.capacityShort,
  patch: patch?.[2],
});
const NOTHING = { needed: undefined, pages: false, patch: undefined };

describe("cpu", () => {
  const small = { containers: [container("web", { cpu: "50m" })], metrics: [utilization(80)], cpu: "79m" };

  it("that pods share gets a higher maximum, with the assumption", () => {
    const verdict = climb([2, 4, 6], (asked) => Math.floor(948 / asked), small);
    expect(outcome(verdict)).toEqual({ needed: 12, pages: true, patch: { spec: { maxReplicas: 15 } } });
    expect(verdict.fix).toContain("assumes that more pods lower");
  });

  it("that is the same at any count gets a larger request, also after a restart", () => {
    const verdict = climb([2, 4, 6], () => 158, small);
    expect(verdict.fix).toMatch(/^Size the cpu request first: 50m is too small.*100m of cpu for "web"/);
    expect(outcome(verdict)).toMatchObject({ needed: undefined, pages: false, patch: { spec: { template: {} } } });
    expect(watch({ ...verdict.last, previous: { status: verdict.status } }).status).toEqual(verdict.status);
  });

  it("is flat too where each reading is first seen with the unsampled pods that it brought", () => {
    const scaledUp = (from, to, now) => ({
      now,
      asked: to,
      selected: [...pods(from), ...pods(to - from, { born: now }, "new")],
      status: rescaled(from, to, now),
      evidence: { samples: samplesOf(pods(from), () => ({ web: { cpu: small.cpu } }), now + 1) },
    });
    const { last } = climb([2, 4, 6], () => 158, small);
    const steps = [scaledUp(2, 4, NOW), scaledUp(4, 6, NOW + MINUTE)].map((step) => ({ ...last, ...step }));
    expect(fixOf(watch(...steps, last).status)).toContain("50m is too small");
  });

  it("is not flat where a pod already took its share while its sample was too early to count", () => {
    const selected = [...pods(2), ...pods(1, { born: NOW - 20_000 }, "new")];
    const { last } = climb([3], () => 158, small);
    const at = (now) => ({
      ...last,
      now,
      selected,
      evidence: { samples: samplesOf(selected, () => ({ web: { cpu: small.cpu } }), now) },
    });
    const early = at(NOW);
    early.evidence.samples.value = early.evidence.samples.value.map((sample) => ({ ...sample, windowMs: 30_000 }));
    expect(watch(early, at(NOW + 2 * MINUTE)).status.replicas.needed).toBe(6);
  });

  it("is not flat where a ramp keeps pace with the pods, or once it has come down", () => {
    expect(climb([2, 4, 4, 6, 6], (_, step) => [158, 100, 158, 110, 158][step], small).patch[2]).toHaveProperty(
      "spec.maxReplicas",
    );
    expect(climb([2, 4, 6, 6], (_, step) => (step < 3 ? 158 : 100), small).patch[2]).toHaveProperty("spec.maxReplicas");
  });

  it("is no longer flat once it has clearly risen, as after a ramp that ran into the cap", () => {
    const after = (level) => climb([2, 4, 6, 6], (_, step) => (step < 3 ? 100 : level), small);
    expect(outcome(after(160))).toEqual({ needed: 12, pages: true, patch: { spec: { maxReplicas: 15 } } });
    expect(outcome(after(120))).toMatchObject({ needed: undefined, pages: false });
  });

  describe("is not flat where only the samples grew", () => {
    const moment = (step, { asked = 6, sampled = asked, status = CAPPED }) => {
      const now = NOW + step * MINUTE;
      const samples = samplesOf(pods(sampled), () => ({ web: { cpu: "140m" } }), now);
      return { now, asked, hpa: { max: 6 }, levels: [140], status, evidence: { samples } };
    };

    it("since the pods without one carried their share all along", () => {
      const { status } = watch(moment(0, { sampled: 4 }), moment(1, {}));
      expect([status.replicas.needed, patchIn(status)[2]]).toEqual([12, { spec: { maxReplicas: 15 } }]);
    });

    it("and the controller has yet to read them", () => {
      const before = [moment(0, { asked: 2, status: {} }), moment(1, { sampled: 2, status: {} })];
      const { status } = watch(...before, moment(2, { status: {} }));
      expect([headline(status), status.metrics[0].trend]).toEqual(["Pending/PodMetricsMissing", undefined]);
    });
  });

  it("is not flat where each pod runs one thread at full speed", () => {
    const readings = [{ type: "Resource", name: "cpu", utilization: 200, averageValue: 1000n }];
    expect(climb([2, 4], () => 200, { status: { ...CAPPED, readings } }).signals.capacityShort).toBe(true);
  });

  it("at its limit needs at least so many, and gets room for one edit to be enough", () => {
    const containers = [container("web", { cpu: "100m" }, { limits: { cpu: "100m" } })];
    const verdict = climb([2, 3, 5], () => 100, { containers, cpu: "100m" });
    expect(verdict.status.message).toBe("needs at least 8 replicas, maxReplicas is 5");
    expect(outcome(verdict)).toEqual({ needed: 8, pages: true, patch: { spec: { maxReplicas: 24 } } });
    expect(verdict.fix).toContain("cpu limit");
  });

  describe("at its limit from one pod to five", () => {
    const containers = [container("web", { cpu: "25m" }, { limits: { cpu: "50m" } })];
    const burner = { containers, metrics: [utilization(50)], cpu: "50m" };
    const from1 = (sizes, levelAt) => climb(sizes, levelAt, { ...burner, hpa: { min: 1, max: 5 } });

    it("gets no patch, and still pages, also after a restart", () => {
      const verdict = from1([1, 4, 5], () => 200);
      expect(outcome(verdict)).toEqual({ needed: 20, pages: true, patch: undefined });
      expect(verdict.fix).toMatch(/^More pods did not help/);
      expect(watch({ ...verdict.last, previous: { status: verdict.status } }).status).toEqual(verdict.status);
    });

    it("gets none while the last pods are too new to be sure", () => {
      const selected = [...pods(1, { containers }), ...pods(4, { containers, born: NOW + 30_000 }, "new")];
      const samples = samplesOf(selected, () => ({ web: { cpu: "50m" } }), NOW + MINUTE);
      const { status } = watch(
        {
          ...burner,
          asked: 1,
          hpa: { min: 1, max: 5 },
          levels: [200],
          status: { scalingLimited: condition("True", "ScaleUpLimit") },
        },
        { ...from1([1, 5], () => 200).last, selected, evidence: { samples } },
      );
      expect([headline(status), patchIn(status)]).toEqual(["Pending/CappedAtMax", undefined]);
    });

    it("gets none while a busy node gives it less than its limit", () => {
      const { patch, status, last } = from1([1, 4, 5, 5], (_, step) => [200, 160, 198, 150][step]);
      expect(patch).toBeUndefined();
      expect(watch({ ...last, previous: { status } }).status).toEqual(status);
    });

    it("gets one where the last pod took it off the limit", () => {
      expect(from1([1, 4, 5], (asked) => (asked < 5 ? 200 : 120)).patch[2]).toEqual({ spec: { maxReplicas: 15 } });
    });
  });

  it("gets no patch where one thread a pod stays at full speed on four times the pods", () => {
    const readings = [{ type: "Resource", name: "cpu", utilization: 200, averageValue: 1000n }];
    expect(climb([2, 4, 8], () => 200, { status: { ...CAPPED, readings } }).patch).toBeUndefined();
  });
});

describe("a total", () => {
  const total = (sizes, amountAt, cpu) =>
    climb(sizes, (asked, step) => `${Math.ceil((1000 * amountAt(step)) / asked)}m`, { metrics: [QUEUE], cpu });

  it.each([
    [50_000, "2m"],
    [300, "2m"],
    [50_000, null],
  ])("of %i that idle pods do not work off is the consumer's fault", (lag, cpu) => {
    const verdict = total([2, 4, 12], () => lag, cpu);
    expect(outcome(verdict)).toEqual(NOTHING);
    expect(verdict.fix).toMatch(/^More pods did not help: look at the consumer/);
  });

  it("that is a steady rate on busy pods gets a higher maximum, also after one step up", () => {
    expect(outcome(total([2, 4, 12], () => 300))).toEqual({
      needed: 30,
      pages: true,
      patch: { spec: { maxReplicas: 36 } },
    });
    expect(total([2, 4, 12], (step) => (step < 2 ? 130 : 300)).status.replicas.needed).toBe(30);
  });

  it("that grows pages without a number, and has none while it drains", () => {
    for (const amounts of [
      [80, 200, 300, 470],
      [80, 200, 300, 470, 400, 300],
    ]) {
      const verdict = total(
        amounts.map(() => 6),
        (step) => amounts[step],
      );
      expect(outcome(verdict)).toEqual({ ...NOTHING, pages: true });
      expect(`${verdict.status.message} ${verdict.fix}`).toMatch(/^\D*6\D*$/);
    }
  });

  it("that grew and then stays for a grace period was a rate", () => {
    const amounts = [80, 100, 150, 200, 200, 200, 200];
    expect(
      total(
        amounts.map(() => 6),
        (step) => amounts[step],
      ).status.replicas.needed,
    ).toBe(20);
  });

  it("that is out of all proportion gets no number in a single check", () => {
    const status = statusOf({ asked: 10, metrics: [QUEUE], levels: ["5000"], status: CAPPED });
    expect([status.replicas.needed, patchIn(status), fixOf(status)]).toEqual([
      undefined,
      undefined,
      expect.stringMatching(/^A backlog is not a rate/),
    ]);
  });
});

describe("a Value", () => {
  const metrics = [valueMetric("External", "age", "Value", "6")];

  it("that pods do not lower gets neither a number nor a patch", () => {
    const verdict = climb([4, 5, 7, 10], () => "7", { metrics });
    expect(outcome(verdict)).toEqual(NOTHING);
    expect(verdict.fix).toMatch(/^Pods do not lower.*AverageValue.*latency/);
  });

  it("with no evidence either way gets the assumption, and no patch", () => {
    const verdict = climb([10], () => "7", { metrics });
    expect([verdict.fix, verdict.patch]).toEqual([
      expect.stringMatching(/^If "age" falls as pods are added/),
      undefined,
    ]);
  });
});

it("offers no higher maximum that behavior would keep the replicas from reaching", () => {
  const status = statusOf({
    asked: 10,
    levels: [140],
    status: CAPPED,
    hpa: { behavior: behavior({ selectPolicy: "Disabled" }) },
  });
  expect([patchIn(status), fixOf(status)]).toEqual([undefined, expect.stringContaining("will not help alone")]);
});
