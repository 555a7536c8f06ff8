// From pods' statuses as a kubelet writes them, to what a finding quotes.
import { expect, it } from "vitest";
import { projectPod } from "../../src/cluster/project/pod.ts";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import {
  aPod,
  aSnapshot,
  aWarning,
  fetched,
  fixOf,
  MINUTE,
  NOW,
  pods,
  SECOND,
  statusOf,
  unschedulable,
  watch,
} from "./fixtures.ts";

const BORN = NOW - 20 * MINUTE;
const at = (time) => new Date(time).toISOString();

function unreadyPod(container, { phase = "Running", conditions = [], spec = {}, init }: any = {}) {
  const { waitingReason, unready, restarted } = projectPod({
    metadata: { uid: "uid" },
    spec,
    status: {
      phase,
      conditions: [{ type: "Ready", status: "False" }, ...conditions],
      initContainerStatuses: init && [init],
      containerStatuses: [{ name: "web", image: "shop/web:2", ready: false, ...container }],
    },
  });
  return aPod("web-v1-x7k2p", { born: BORN, ready: "False", phase, waitingReason, unready, restarted });
}

const waiting = (reason, message) => ({ state: { waiting: { reason, message } } });
const RUNNING = { state: { running: {} } };
const exited = (exitCode, reason, message, time = NOW) => ({
  restartCount: 3,
  lastState: { terminated: { exitCode, reason, message, finishedAt: at(time) } },
});
const CREATING = unreadyPod(waiting("ContainerCreating"), { phase: "Pending" });
const GATED = unreadyPod(
  { ...RUNNING, ready: true },
  {
    spec: { readinessGates: [{ conditionType: "lb/web" }] },
    conditions: [{ type: "lb/web", status: "False", reason: "Target.NotInUse", message: "no listener" }],
  },
);

const beside = (pod, ...events) => ({ selected: [aPod("good"), pod], evidence: { podEvents: fetched(events) } });
const said = (options) => statusOf(options).message.replace("1 of 2 pods Ready", "");
const warning = (...rest) => aWarning("uid", ...rest);

it.each([
  [
    ' (CreateContainerConfigError): container "web" waits: secret "db" not found',
    unreadyPod(waiting("CreateContainerConfigError", 'secret "db" not found')),
  ],
  [
    ' (CrashLoopBackOff): container "web" last exited with code 137 (OOMKilled)',
    unreadyPod({ ...waiting("CrashLoopBackOff", "back-off 5m0s"), ...exited(137, "OOMKilled") }),
  ],
  [
    ' (ImagePullBackOff): container "web" cannot pull image "shop/web:2": denied',
    unreadyPod(waiting("ErrImagePull", "denied")),
  ],
  [' (ReadinessGatesNotReady): readiness gate "lb/web" is closed: Target.NotInUse: no listener', GATED],
  [
    ` (Init): container "migrate" holds up the pod's start`,
    unreadyPod(waiting("PodInitializing"), {
      phase: "Pending",
      conditions: [{ type: "Initialized", status: "False" }],
      init: { name: "migrate", ready: false, ...RUNNING },
    }),
  ],
  ["", unreadyPod({ ...RUNNING, ...exited(137, "OOMKilled", "", BORN - 60 * MINUTE) })],
])("quotes the status as%s", (words, pod) => {
  expect(said(beside(pod))).toBe(words);
});

it("quotes the newest Warning Event, whatever it is, without the pod's name", () => {
  const options = beside(CREATING, warning("Older", "gone", 300), warning("Odd", "pod web-v1-x7k2p_shop\u001b is odd"));
  expect(said(options)).toBe(" (ContainerCreating): Odd: pod <pod>_shop is odd");
  expect(fixOf(statusOf(options))).not.toContain("probes");
});

it("keeps the end of a long chain of errors, where the cause is", () => {
  const words = said(
    beside(CREATING, warning("FailedCreatePodSandBox", `${"failed to set up: ".repeat(50)}no IP left`)),
  );
  expect(words).toMatch(/….*no IP left$/);
  expect(words.length).toBeLessThan(360);
});

const MOUNTED = {
  conditions: [{ type: "PodReadyToStartContainers", status: "True", lastTransitionTime: at(NOW - MINUTE) }],
};

it.each([
  ["of another pod", CREATING, aWarning("other", "FailedMount", "stale")],
  ["of the wait for a node", CREATING, warning("FailedScheduling", "stale")],
  ["of a volume that has since been mounted", unreadyPod(RUNNING, MOUNTED), warning("FailedMount", "stale", 90)],
  ["of a probe that has since passed", GATED, warning("Unhealthy", "stale")],
  ["from before the pod was in trouble", unreadyPod(RUNNING), warning("Unhealthy", "stale", 3000)],
  ["that only repeats the status", unreadyPod(waiting("CrashLoopBackOff")), warning("BackOff", "stale")],
])("does not quote an Event %s", (_, pod, event) => {
  expect(JSON.stringify(statusOf(beside(pod, event)))).not.toContain("stale");
});

const crash = (words) => exited(1, "Error", words);
const mount = (secondsAgo) => warning("FailedMount", "timed out", secondsAgo, BORN);
const attach = (secondsAgo) => warning("FailedAttachVolume", "in use", secondsAgo, BORN);

it.each([
  [
    "a pull and its back-off",
    beside(unreadyPod(waiting("ErrImagePull", "dial 10.0.0.1: timeout"))),
    beside(unreadyPod(waiting("ImagePullBackOff", 'Back-off pulling image "shop/web:2"'))),
    beside(unreadyPod(waiting("ErrImagePull", "dial 10.0.0.22: timeout"))),
  ],
  [
    "a crash, a restart and a moment of readiness",
    beside(unreadyPod({ ...waiting("CrashLoopBackOff"), ...crash("12:00:01 no database") })),
    beside(unreadyPod({ ...RUNNING, ...crash("12:00:01 no database") })),
    beside(aPod("web-v1-x7k2p", { born: BORN, restarted: true, readyChangedAt: NOW })),
    beside(unreadyPod({ ...waiting("CrashLoopBackOff"), ...crash("12:05:07 no database") })),
  ],
  [
    "two Events that take turns, and then expire",
    beside(CREATING, mount(100), attach(200)),
    beside(CREATING, mount(100), attach(0)),
    beside(CREATING),
  ],
])("says the same through %s, also after a restart", (_, first, ...later) => {
  const sentencesOf = ({ status }) =>
    status.findings
      .filter(({ reason }) => reason === "NoReadyPods")
      .map(({ message, fix, evidence }) => [message, fix, evidence]);
  let verdict = watch(first);
  const expected = sentencesOf(verdict);
  expect(expected).toHaveLength(1);
  for (const options of later) {
    verdict = diagnose(aSnapshot({ source: "watch", previous: { status: verdict.status }, ...options }));
    expect(sentencesOf(verdict)).toEqual(expected);
  }
});

it.each([
  ["disk full", beside(CREATING, mount(100)), beside(CREATING, mount(100), warning("Failed", "disk full"))],
  [
    "bad flag",
    beside(unreadyPod({ ...waiting("CrashLoopBackOff"), ...crash("no database") })),
    beside(unreadyPod({ ...waiting("CrashLoopBackOff"), ...crash("bad flag") })),
  ],
])("follows a new cause: %s", (words, before, after) => {
  expect(watch(before, after).status.message).toContain(words);
});

it("reads the Events of pods that are stuck, and not of those that are starting", () => {
  const requests = (pod) =>
    watch({ selected: [aPod("good"), pod] }).missingEvidence.filter(({ kind }) => kind === "podEvents");
  expect(requests(CREATING)).toEqual([{ kind: "podEvents", uids: ["uid"], essential: true }]);
  expect(requests({ ...CREATING, createdAt: NOW - 30 * SECOND })).toEqual([]);
});

it("quotes a node autoscaler on an unschedulable pod, and does not repeat the scheduler", () => {
  const events = [
    aWarning("stuck-0", "FailedScheduling", "0/3 nodes are available: 3 Insufficient cpu."),
    aWarning("stuck-0", "FailedScheduling", "Failed to schedule pod, all instance types exceed limits", 30),
  ];
  const selected = [aPod("good"), ...pods(1, unschedulable("Insufficient cpu"), "stuck")];
  expect(statusOf({ selected, evidence: { podEvents: fetched(events) } }).findings[0].evidence.at(-1)).toMatch(
    /exceed limits$/,
  );
});
