// What a replay takes for granted, as whole sentences.
import { formatSpan } from "../../../common/duration.ts";
import { list } from "../../../common/phrases.ts";
import { formatMilli } from "../../../common/quantity.ts";
import type { Assumptions } from "../../../tuning/assumptions.ts";
import { amountOf, present } from "./consequences.ts";

const STARTUP_SOURCES = {
  given: "as you declared",
  measured: "as measured from the pods",
  assumed: "which is assumed (set it with --startup)",
};

const MEMORY = {
  lacking: "The history has no memory usage, so the replay assumes that the memory metric never decides the replicas.",
  recorded:
    "More pods do not lower each pod's memory, so for the memory metric each pod is assumed to use what a real one used at that time.",
};

const CEILING_SOURCES: Readonly<Record<Assumptions["ceilings"][number]["source"], string>> = {
  declared: "",
  request: "",
  limit: ", at which a container reaches its limit",
  threads: ", since no pod was seen to use more whole cores than that",
  target: ", which is 1.25 × the target, so tune does not change that target",
};

export function assumptionsText(assumptions: Assumptions): string[] {
  const { startup, sampleWindowMs, ceilings, burn, memory, hasSchedule, ignoresZero, queue } = assumptions;
  return present(
    `A pod's start-up takes ${formatSpan(startup.ms)}, ${STARTUP_SOURCES[startup.source]}, and the HPA sees its metrics ${formatSpan(sampleWindowMs)} later.`,
    burn &&
      `A new pod uses ${amountOf("cpu", burn.extraMilli)} on top of its share of the load for ${formatSpan(burn.ms)} after it is Ready, as the history shows.`,
    ...(queue ? queueText(queue) : []),
    ceilings.length > 0 && ceilingsText(ceilings),
    memory && MEMORY[memory],
    hasSchedule && "Cron triggers raise the minimum number of pods, according to today's schedule.",
    ignoresZero && "KEDA's scaling to zero is replayed only for a queue, so this replay always has at least one pod.",
  );
}

function ceilingsText(ceilings: Assumptions["ceilings"]): string {
  const each = ceilings.map(({ metric: { name, target }, amount, source }) => {
    const text =
      target.type === "Utilization"
        ? `${amount}% of its ${name} request`
        : `${formatMilli(BigInt(amount), name)} of ${name}`;
    return text + CEILING_SOURCES[source];
  });
  const isDeclared = ceilings.every(({ source }) => source === "declared");
  return `A pod's ceiling is ${isDeclared ? "" : "assumed to be "}${list(each)} (--ceiling), and the Ready pods share the load evenly.`;
}

function queueText({
  serviceMs,
  maxWaitMs,
  partitions,
  isKafka,
  lacksCpu,
}: NonNullable<Assumptions["queue"]>): string[] {
  const limit =
    maxWaitMs === undefined
      ? "longer than the 95th percentile under today's settings (set a limit with --max-wait)"
      : `over ${formatSpan(maxWaitMs)}`;
  return present(
    `A Ready pod processes one message in ${formatSpan(serviceMs)}, first in and first out, and a wait includes any cold start. A message is late once it has waited ${limit}.`,
    partitions < Infinity
      ? `Pods beyond the ${partitions} partitions do no work.`
      : isKafka &&
          "The topic is assumed to have a partition for every pod. If it has fewer, pass --partitions: the waits are then longer.",
    lacksCpu && "The history has no CPU usage, so a busy pod is assumed to use what it requests.",
  );
}
