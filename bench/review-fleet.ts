// A fleet of unlike services, each with two weeks of what kube-state-metrics and cAdvisor would have recorded.
import { cpu, inNamespace, memory } from "../e2e/harness/manifests.ts";
import { randomFrom } from "../test/simulation/random.ts";
import { pastOf, type Service, service } from "../test/tuning/fleet.ts";
import { dailyLoad, DAY, MINUTE } from "../test/tuning/loads.ts";
import { type Past, podName } from "../test/tuning/past.ts";
import { END } from "../test/tuning/prometheus.ts";

export const SYNC_MS = 15_000;
export const HPAS_IN_A_NAMESPACE = 10;
const DAYS = 14;

export interface Member extends Service {
  namespace: string;
  days: number;
}

/** Each has a mean of about one. */
function loadOf(seed: string): Service["load"] {
  const { between, integer, pick } = randomFrom(seed);
  const daily = dailyLoad(DAYS, seed, between(0.03, 0.4));
  const [every, burst] = [integer(20, 240) * MINUTE, between(1.3, 2.2)];
  return pick([
    (ms: number) => daily(ms) / 6,
    (ms: number) => daily(ms) / 6,
    (ms: number) => 0.7 + daily(ms) / 20,
    (ms: number) => (daily(ms) / 6) * (0.7 + (0.6 * ms) / (DAYS * DAY)),
    (ms: number) => (daily(ms) / 6) * (ms % every < 5 * MINUTE ? burst : 1),
  ]);
}

export function memberOf(seed: string, index: number): Member {
  const { between, pick } = randomFrom(`${seed}/${index}`);
  const now = (share: number) => between(0, 1) < share;
  const [milli, target] = [pick([100, 250, 500, 1000, 2000]), pick([40, 50, 60, 70, 80])];
  const meanPods = pick([0.5, 2, 3, 5, 8]);
  const settings = {
    request: `${milli}m`,
    min: pick([1, 2, 2, 3, 6]),
    max: pick([10, 20, 40]),
    metrics: [cpu(target), ...(now(0.25) ? [memory(80)] : [])],
    behavior: now(0.3) ? { scaleDown: { stabilizationWindowSeconds: pick([60, 600]) } } : undefined,
  };
  const shape = loadOf(`${seed}/load/${index}`);
  const { objects, ...rest } = service(`app-${index}`, `team-${index % 7}`, settings, {
    load: (ms) => (shape(ms) * meanPods * milli * target) / 100_000,
    memoryMib: pick([200, 400, 700]),
    earlier: now(0.15) ? { min: settings.min + 1 } : undefined,
  });
  const namespace = `n${Math.floor(index / HPAS_IN_A_NAMESPACE)}`;
  // Some were created within the two weeks, and so have a history of another length.
  const days = now(0.1) ? Math.round(between(5, 13) * 24) / 24 : DAYS;
  return { ...rest, objects: objects.map((one) => inNamespace(namespace, one)), namespace, days };
}

export function recordOf(member: Member): Past {
  const past = pastOf(member, { days: member.days, stepMs: SYNC_MS });
  return { ...past, namespace: member.namespace, scrapes: { every: 2, from: 1 }, others: podStates(past, member) };
}

function podStates(past: Past, { namespace }: Member): Past["others"] {
  const replicas = Float64Array.from(past.replicas);
  const ready = past.ready as Float64Array;
  const most = replicas.reduce((highest, count) => Math.max(highest, count));
  return Array.from({ length: most }, (_, slot) => {
    let born = NaN;
    const created = replicas.map((count, step) => {
      if (count <= slot) return (born = NaN);
      return (born ||= (END - (replicas.length - 1 - step) * SYNC_MS) / 1000);
    });
    const of = (name: string, values: Float64Array, labels = {}) => ({
      name,
      labels: { namespace, pod: podName(past, slot), ...labels },
      values,
      everyMs: 2 * MINUTE,
    });
    const isReady = created.map((time, step) => (Number.isNaN(time) ? NaN : Number(slot < ready[step]!)));
    return [
      of("kube_pod_created", created),
      of("kube_pod_status_ready", isReady, { condition: "true" }),
      of(
        "kube_pod_status_ready_time",
        created.map((time, step) => (isReady[step] ? time + 60 : NaN)),
      ),
    ];
  }).flat();
}
