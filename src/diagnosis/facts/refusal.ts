import { latest } from "../../common/times.ts";
import { type Need, quickRefreshMs, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import type { Facts } from "./facts.ts";
import { replicaSetNames } from "./pods.ts";

export interface Refusal {
  readonly message: string;
  readonly since?: number;
}

/** Why pods that were asked for do not exist, if the API server refuses them. */
export function creationRefusal(facts: Facts): Refusal | undefined {
  const { target, pods, snapshot } = facts;
  if (!target || !lacksPods(facts)) return undefined;
  const replicaSets = [...(snapshot.evidence.replicaSets?.values() ?? [])];
  const condition =
    target.group === "apps"
      ? target.creationFailure
      : replicaSets.map((read) => (read.state === "found" ? read.value.creationFailure : undefined)).find(Boolean);
  const refusal = condition && { message: condition.message, since: condition.changedAt };

  // A StatefulSet has only events, and those outlive their cause: a pod created since shows that the refusal is over.
  const lastCreation = latest(pods.own.map((pod) => pod.createdAt)) ?? 0;
  const event = (snapshot.evidence.targetEvents?.state === "found" ? snapshot.evidence.targetEvents.value : [])
    .filter(({ lastAt }) => target.kind === "StatefulSet" && lastAt >= lastCreation)
    .sort((a, b) => b.lastAt - a.lastAt)[0];
  const found = refusal ?? (event && { message: event.message, since: event.firstAt });
  return found && !PASSING.test(found.message) ? found : undefined;
}

/** A quota whose usage is still being added up, a pod whose namesake is still there, and a namespace on its way out. */
const PASSING = /status unknown for quota|already exists|because it is being terminated/;

function lacksPods({ target, pods }: Facts): boolean {
  return target !== undefined && (pods.known ? pods.live.length : target.statusReplicas) < target.asked;
}

export function refusalNeeds(facts: Facts): Need[] {
  const { target, pods, snapshot } = facts;
  if (!target || !pods.known || !lacksPods(facts)) return [];
  const maxAgeMs = creationRefusal(facts) ? SLOW_REFRESH_MS : quickRefreshMs(snapshot.settings);
  if (target.kind === "StatefulSet") {
    const notBefore = latest(pods.own.map((pod) => pod.createdAt));
    // While a pod is starting, a StatefulSet holds the next ones back by design.
    return pods.ready.length < pods.live.length ? [] : [{ kind: "targetEvents", essential: true, maxAgeMs, notBefore }];
  }
  if (target.group === "apps") return [];
  return replicaSetNames(pods.live).map((name) => ({ kind: "replicaSet", name, essential: true, maxAgeMs }));
}
