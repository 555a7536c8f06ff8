// How long a pod takes from its creation to Ready, as the live pods show it.
import type { Pod } from "../../autoscaling/objects.ts";
import { median } from "../../common/median.ts";

/** A pod that took longer has probably lost its readiness since, and regained it. */
const LONGEST_STARTUP_MS = 30 * 60_000;
/** After a kubelet's restart, its pods pass their probes again within about this time of each other. */
const TOGETHER_MS = 15_000;

/**
 * A pod records only the last time that it became Ready, and a kubelet's restart gives every probed pod on its node a new one.
 * `rolledOutAt` is when a Deployment's last rollout was complete, by which time all its pods had been Ready.
 */
export function startupOf(ready: readonly Pod[], rolledOutAt = -Infinity): number | undefined {
  const pods = ready.flatMap(({ restarted, createdAt, readyChangedAt: readyAt = -Infinity, node }) =>
    !restarted && readyAt >= createdAt ? { createdAt, readyAt, node } : [],
  );
  const readyAgain = pods.filter(
    ({ createdAt, readyAt }) =>
      readyAt - createdAt > LONGEST_STARTUP_MS || (createdAt < rolledOutAt && readyAt > rolledOutAt + TOGETHER_MS),
  );
  const readyOnce = pods.filter(
    ({ node, readyAt }) =>
      !readyAgain.some((other) => other.node === node && Math.abs(other.readyAt - readyAt) <= TOGETHER_MS),
  );
  // The last pod of a rollout took at most until its end.
  const atMost = Math.min(...readyAgain.map(({ createdAt }) => rolledOutAt - createdAt).filter((ms) => ms > 0));
  const measured = median(readyOnce.map(({ createdAt, readyAt }) => readyAt - createdAt));
  return measured ?? (atMost <= LONGEST_STARTUP_MS ? atMost : undefined);
}
