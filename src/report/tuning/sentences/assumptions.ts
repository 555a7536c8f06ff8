// What a replay takes for granted, as whole sentences.
import { list } from "../../../common/phrases.ts";
import { formatMilli } from "../../../common/quantity.ts";
import type { Assumptions } from "../../../tuning/assumptions.ts";
import { amountOf, present } from "./consequences.ts";

const STARTUP_SOURCES = {
  given: "as given",
  measured: "as measured from the pods",
  assumed: "which is assumed (--startup)",
};

const MEMORY = {
  lacking: "The history has no memory, so that metric is taken never to hold the count.",
  recorded: "Memory does not divide over pods: for that metric, each is taken to use what one did at that time.",
};

const CEILING_SOURCES: Readonly<Record<Assumptions["ceilings"][number]["source"], string>> = {
  declared: "",
  request: "",
  limit: ", where a container meets its limit",
  threads: ", since none was seen to use more whole cores",
  target: ", which is 1.25 × a target that tune therefore leaves as it is",
};

export function assumptionsText(assumptions: Assumptions): string[] {
  const { startup, sampleWindowMs, ceilings, burn, memory, hasSchedule, ignoresZero, queue } = assumptions;
  return present(
    `A pod's start-up takes ${startup.ms / 1000}s, ${STARTUP_SOURCES[startup.source]}, and its sample counts ${sampleWindowMs / 1000}s later.`,
    burn &&
      `A new pod uses ${amountOf("cpu", burn.extraMilli)} beyond its share for ${burn.ms / 1000}s after it is Ready, as the history shows.`,
    ...(queue ? queueText(queue) : []),
    ceilings.length > 0 && ceilingsText(ceilings),
    memory && MEMORY[memory],
    hasSchedule && "Cron triggers count as a floor, by today's schedule.",
    ignoresZero && "KEDA's scaling to zero is replayed only for a queue, so this has at least one pod.",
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
    maxWaitMs === undefined ? "longer than 95% do under today's settings (--max-wait)" : `over ${maxWaitMs / 1000}s`;
  return present(
    `A Ready pod works off one message in ${serviceMs / 1000}s, first in and first out, and a wait includes a cold start. A message is late once it has waited ${limit}.`,
    partitions < Infinity
      ? `Pods beyond the ${partitions} partitions do no work.`
      : isKafka &&
          "The topic is taken to have a partition for every pod. If it has fewer, pass --partitions: the waits are then longer.",
    lacksCpu && "The history has no CPU, so a busy pod is taken to use what it requests.",
  );
}
