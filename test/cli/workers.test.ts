// `replay` and `tune` for queue workers.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { averageValue, externalMetric, hpa } from "../../e2e/harness/manifests.ts";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { replay } from "../../src/simulation/replay.ts";
import { replayOf } from "../../src/tuning/model/input.ts";
import { manifestsOf, webDeployment } from "../tuning/example.ts";
import { csvOf, dailyLoad, DAY, MINUTE } from "../tuning/loads.ts";
import { startWithFleet } from "../tuning/prometheus.ts";
import { inputOf } from "../tuning/inputs.ts";
import { folderWith, hpaHealth } from "./program.ts";

const arrivals = dailyLoad(5);
const plain = (threshold = "5", more = {}) =>
  hpa({ min: 1, max: 100, metrics: [externalMetric("jobs", averageValue(threshold))], ...more });
const scaledObject = (triggers: object[], spec = {}, annotations = {}) => ({
  apiVersion: "keda.sh/v1alpha1",
  kind: "ScaledObject",
  metadata: { name: "web", annotations },
  spec: { scaleTargetRef: { name: "web" }, triggers, ...spec },
});
const SQS = {
  type: "aws-sqs-queue",
  metadata: { queueURL: "jobs", awsRegion: "eu-west-1" },
  authenticationRef: { name: "aws" },
};
const EVEN_KAFKA = {
  type: "kafka",
  metadata: { bootstrapServers: "kafka:9092", consumerGroup: "web", ensureEvenDistributionOfPartitions: "true" },
};
const CRON = {
  type: "cron",
  metadata: { timezone: "UTC", start: "0 8 * * *", end: "0 9 * * *", desiredReplicas: "30" },
};

function run(autoscaler: object, command: string, flags: string[], csv = csvOf(arrivals, 4.5 * DAY, MINUTE)) {
  const cwd = folderWith({ "web.yaml": manifestsOf(webDeployment(), autoscaler), "arrivals.csv": csv });
  const source = flags.some((flag) => flag.startsWith("--prometheus")) ? [] : ["--load=arrivals.csv"];
  return hpaHealth([command, "web", "--sync-period=30s", ...source, ...flags, "-f=web.yaml"], { cwd });
}
async function json(...[autoscaler, command, flags, csv]: Parameters<typeof run>) {
  const { stdout, stderr } = await run(autoscaler, command, [...flags, "-o=json"], csv);
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}
const adviceOf = async (autoscaler: object, ...flags: string[]) => (await json(autoscaler, "tune", flags)).items[0];
const ONE_SECOND = ["--service-time=1s", "--max-wait=2m"];

describe.concurrent("from a CSV of arrivals", () => {
  it("ends the swings with a higher threshold, within the wait, also with half as many arrivals again", async () => {
    const { options, current, atRisk } = await adviceOf(plain(), ...ONE_SECOND);
    const [
      {
        goal,
        score,
        patches: [patch],
      },
    ] = options;
    expect([goal, atRisk, options.length]).toEqual(["cheaper", false, 1]);
    expect(score.replicaHours).toBeLessThan(0.25 * current.replicaHours);
    expect(score.waitP95Seconds).toBeLessThanOrEqual(120);
    const { runs } = await json(plain("5", JSON.parse(patch.body).spec), "replay", [...ONE_SECOND, "--factor=1.5"]);
    expect(runs[0].score.waitP95Seconds).toBeLessThanOrEqual(120);
  });

  it("keeps today's wait where no other is declared, and is then never at risk", async () => {
    const { options, current, atRisk } = await adviceOf(plain("1000"), "--service-time=1s");
    expect([atRisk, current.waitP95Seconds > 900]).toEqual([false, true]);
    expect(options.filter(({ score }) => score.waitP95Seconds > current.waitP95Seconds)).toEqual([]);
  });

  it("brings a late queue within its wait, at a cost", async () => {
    const { options, atRisk } = await adviceOf(plain("1000"), ...ONE_SECOND);
    expect([atRisk, options.map(({ goal }) => goal)]).toEqual([true, ["safer"]]);
    expect(options[0].score.waitP95Seconds).toBeLessThanOrEqual(120);
  });

  it("says that only a floor gives a wait shorter than a start-up", async () => {
    const { options, message } = await adviceOf(plain("60"), "--service-time=1s", "--max-wait=5s");
    expect(message).toContain("only pods that are already running can give a wait of 5s");
    expect(options[0].changes.join()).toContain("minReplicas 1 → ");
    expect(options[0].score.waitP95Seconds).toBeLessThanOrEqual(5);
  });

  it("takes the annotations, patches the trigger's own field as a string, and keeps a cron trigger's floor", async () => {
    const annotations = { "hpahealth.dev/service-time": "1s", "hpahealth.dev/max-wait": "2m" };
    const [
      {
        patches: [patch],
        effect,
      },
    ] = (await adviceOf(scaledObject([CRON, SQS], {}, annotations), "--only=target")).options;
    expect(JSON.parse(patch.body)).toEqual([
      { op: "test", path: "/spec/triggers/1/type", value: "aws-sqs-queue" },
      { op: "add", path: "/spec/triggers/1/metadata/queueLength", value: expect.stringMatching(/^\d{2,3}$/) },
    ]);
    expect(effect).toMatch(/ran \d+ to 30 pods/);
  });

  it("prints the value and no patch for a scaler that it does not know", async () => {
    const unknown = { type: "beanstalkd", metadata: { server: "queue:11300", tube: "jobs", value: "5" } };
    const [{ patches, changes, notes }] = (await adviceOf(scaledObject([unknown]), ...ONE_SECOND)).options;
    expect([patches, changes[0], notes.join()]).toEqual([
      [],
      expect.stringMatching(/^beanstalkd threshold 5 → \d+ messages per pod$/),
      expect.stringContaining("by hand"),
    ]);
  });

  it("shortens the cooldown of a single worker that mostly rests, which leaves its wait as it is", async () => {
    const sparse = csvOf((ms) => (ms % (120 * MINUTE) === 0 ? 0.05 : 0), 4.5 * DAY, MINUTE);
    const single = scaledObject([SQS], { cooldownPeriod: 3600, maxReplicaCount: 1 });
    const [{ options, current }] = (await json(single, "tune", ["--service-time=1s"], sparse)).items;
    expect(JSON.parse(options[0].patches[0].body)).toEqual({ spec: { cooldownPeriod: 60 } });
    expect(options[0].score.waitP95Seconds).toBe(current.waitP95Seconds);
  });

  it("has a StatefulSet's pods start in turn, unless they start in parallel", async () => {
    const waitUnder = async (podManagementPolicy: string) => {
      const { spec, ...web } = webDeployment();
      const statefulSet = { ...web, kind: "StatefulSet", spec: { ...spec, podManagementPolicy } };
      const autoscaler = plain("100", { target: { kind: "StatefulSet", name: "web" } });
      const batches = csvOf((ms) => (ms % (120 * MINUTE) === 0 ? 30 : 0), DAY, MINUTE);
      const cwd = folderWith({ "web.yaml": manifestsOf(statefulSet, autoscaler), "arrivals.csv": batches });
      const flags = ["--load=arrivals.csv", "-f=web.yaml", "-o=json", ...ONE_SECOND];
      return JSON.parse((await hpaHealth(["replay", "web", ...flags], { cwd })).stdout).runs[0].score.waitP95Seconds;
    };
    expect(await waitUnder("OrderedReady")).toBeGreaterThan(1.5 * (await waitUnder("Parallel")));
  });

  it("wakes for the result of a formula only above its own activation target", async () => {
    const hoursAbove = async (activationTarget: string) => {
      const advanced = { scalingModifiers: { formula: "jobs", target: "5", activationTarget } };
      const few = csvOf((ms) => (ms % (120 * MINUTE) === 0 ? 0.05 : 0), DAY, MINUTE);
      const autoscaler = scaledObject([{ ...SQS, name: "jobs" }], { advanced });
      return (await json(autoscaler, "replay", ONE_SECOND, few)).runs[0].score.replicaHours;
    };
    expect(await hoursAbove("100")).toBeLessThan(await hoursAbove("0"));
  });

  it("charts the backlog and the wait", async () => {
    expect((await run(plain(), "replay", ONE_SECOND)).stdout).toMatch(
      /Backlog, in messages\n +current +[▁-█]+[^]*Wait, in seconds[^]*95th percentile wait/,
    );
  });

  it.each([
    [plain(), ["--service-time=0s"], undefined, /--service-time.*above zero/],
    [
      plain("5", { metadata: { annotations: { "hpahealth.dev/service-time": "0" } } }),
      [],
      undefined,
      /service-time is "0", and must be/,
    ],
    [scaledObject([EVEN_KAFKA]), ONE_SECOND, undefined, /ensureEvenDistributionOfPartitions.*--partitions/],
    [plain(), ONE_SECOND, "time,load\n0,1\n60,-2\n", /"-2" is negative.*arrivals/],
    [
      scaledObject([{ type: "rabbitmq", metadata: { mode: "MessageRate", value: "5" } }]),
      ONE_SECOND,
      undefined,
      /reads a rate/,
    ],
  ])("names bad input %#", async (autoscaler, flags, csv, expected) => {
    expect(await run(autoscaler, "replay", flags, csv)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(expected),
    });
  });
});

describe.concurrent("from a real Prometheus", () => {
  const sandbox = new Sandbox();
  let prometheus: string;

  beforeAll(async () => {
    const queue = { serviceMs: 1000, partitions: Infinity };
    const { replicas, ready, waiting } = replay(
      replayOf(inputOf([webDeployment(), plain()], arrivals, { worker: { metric: 0, queue } })),
    );
    const current = replicas.map((count, step) => replicas[step - 1] ?? count);
    const metrics = [
      { name: "jobs", type: "average", target: 5, average: waiting!.map((length, step) => length / current[step]!) },
    ];
    const others = [{ name: "jobs_arriving", values: waiting!.map((_, step) => arrivals(step * 30_000)) }];
    prometheus = `--prometheus=${await startWithFleet(sandbox, [{ name: "web", replicas, current, ready, metrics, others }], { stepMs: 30_000 })}`;
  }, 120_000);
  afterAll(() => sandbox.close());

  it.each([[["--arrivals=jobs_arriving"]], [[]]])(
    "gives advice that holds on the true arrivals, with %j",
    async (flags) => {
      const { options, fit, notes, message } = await adviceOf(plain(), prometheus, ...ONE_SECOND, ...flags);
      expect(fit.meanError, message).toBeLessThan(0.1);
      expect(notes.join().includes("upper bound")).toBe(flags.length === 0);
      const [today, advised] = await Promise.all(
        [{}, JSON.parse(options[0].patches[0].body).spec].map(
          async (spec) => (await json(plain("5", spec), "replay", ONE_SECOND)).runs[0].score,
        ),
      );
      expect(advised.replicaHours).toBeLessThan(0.3 * today.replicaHours);
      expect(advised.waitP95Seconds).toBeLessThanOrEqual(120);
    },
  );

  it("names the service time as the likely cause of a poor fit", async () => {
    const advice = await adviceOf(plain(), prometheus, "--service-time=20s", "--arrivals=jobs_arriving");
    expect(advice).toMatchObject({
      outcome: "CannotTell",
      message: expect.stringContaining("service time of 20s is the likely cause"),
    });
    const { notes } = await json(plain(), "replay", [prometheus, "--service-time=20s", "--arrivals=jobs_arriving"]);
    expect(notes.join()).toMatch(
      /differs a lot from the recorded replicas.*20s is the likely cause: the recording shows about [\d.]+s/,
    );
  });

  it("does not take Kafka's rounded reading for a backlog", async () => {
    const { message } = await adviceOf(scaledObject([EVEN_KAFKA]), prometheus, ...ONE_SECOND, "--partitions=12");
    expect(message).toMatch(/KEDA records no backlog; pass --arrivals/);
  });

  it("cannot tell without a service time, and gives the peak, the time at max and the annotation", async () => {
    const { outcome, message, usage } = await adviceOf(plain(), prometheus);
    expect([outcome, usage.hoursAtMax > 1]).toEqual(["CannotTell", true]);
    expect(message).toMatch(/hpahealth.dev\/service-time.*peaked at \d{3,}, and the pods were at maxReplicas for \d/);
  });
});
