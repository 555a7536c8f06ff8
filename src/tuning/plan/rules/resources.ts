// What other requests and limits mean for a container, beyond the overload that the replay shows.
import { isResource } from "../../../autoscaling/pod-groups.ts";
import { formatMilli } from "../../../common/quantity.ts";
import { cpuSharesOf, memoryLimitBytes } from "../../model/pod-size.ts";
import { memoryAt } from "../../model/profile.ts";
import { mostPerPod } from "../../profile/memory.ts";
import { MEMORY_MARGIN } from "../../services/guards.ts";
import type { ChangeParts } from "../change.ts";
import { isCut, type ResourceChange, resourceName } from "../pod-change.ts";
import type { Runs, SideRun } from "../runs.ts";
import { cannotJudge, harmful, type PlanReason, untried } from "../verdict.ts";

/** A working set that is expected to be this many times as large is more than noise. */
const LEAST_GROWTH = 1.02;

export function resourceReasons(runs: Runs, { pod, isNew }: ChangeParts): PlanReason[] {
  const ofCuts = pod.resources
    .filter(isCut)
    .flatMap((cut) => (cut.resource === "cpu" ? ofCpuCut : ofMemoryCut)(runs, cut));
  return [...ofCuts, ...(isNew ? ofUnknownLimits(runs) : []), ...ofMemoryUnderLoad(runs)];
}

/** Before a new autoscaler the pod's size is not known. A limit below what was used must have been lowered. */
function ofUnknownLimits(runs: Runs): PlanReason[] {
  return (runs.input.pod?.containers ?? [])
    .flatMap(({ name: container, limits: { memory: to } }) =>
      to ? ofMemoryCut(runs, { container, field: "limits", resource: "memory", to }) : [],
    )
    .filter(({ verdict }) => verdict === "Harmful");
}

/** The replay judges a container's CPU only where it knows that container's part of a load. */
function ofCpuCut({ input }: Runs, cut: ResourceChange): PlanReason[] {
  const { hpa, pod, main, history, worker } = input;
  const name = resourceName(cut, main);
  if (worker)
    return [untried(`With a lower ${name}, a message may take longer than the service time that is replayed.`)];
  const isReplayed = hpa.metrics.some(
    (metric) =>
      pod && isResource(metric, "cpu") && cpuSharesOf(pod, metric, main, history.containers).get(cut.container ?? ""),
  );
  return isReplayed
    ? []
    : [cannotJudge(`The history does not show the CPU that is needed, so the lower ${name} cannot be judged.`)];
}

function ofMemoryCut({ input: { history, main } }: Runs, cut: ResourceChange): PlanReason[] {
  const name = resourceName(cut, main);
  const peak = history.containers?.find((use) => use.name === cut.container)?.peakMemoryBytes;
  if (peak === undefined)
    return [cannotJudge(`The history does not show the memory that is needed, so the lower ${name} cannot be judged.`)];
  const [bytes, used] = [Number(cut.to ?? 0) / 1000, `"${cut.container}" has used ${bytesText(peak)}`];
  if (cut.field === "requests")
    return peak > bytes
      ? [untried(`${used}, which is above its new request. A node that runs short evicts such pods first.`)]
      : [];
  if (peak > bytes) return [harmful(`${used}, and would be killed at its new limit of ${bytesText(bytes)}.`)];
  return peak * MEMORY_MARGIN > bytes
    ? [untried(`${used}, which leaves little under its new limit of ${bytesText(bytes)}.`)]
    : [];
}

/** Fewer pods each hold more, where memory follows the load. That is extrapolated, and so it is never certain. */
function ofMemoryUnderLoad({ input: { profile, pod, main }, base, before, after }: Runs): PlanReason[] {
  const [memory, limit] = [profile?.memory, memoryLimitBytes(after.settings.pod ?? pod, main)];
  if (!memory || limit === undefined) return [];
  const bytesOf = ({ run }: SideRun): number => memoryAt(memory, mostPerPod(base, run.ready));
  const expected = bytesOf(after);
  return expected > LEAST_GROWTH * bytesOf(before) && expected * MEMORY_MARGIN > limit
    ? [
        untried(
          `With more load for each pod, "${main}" may need ${bytesText(expected)} of memory, and its limit is ${bytesText(limit)}.`,
        ),
      ]
    : [];
}

function bytesText(bytes: number): string {
  return formatMilli(BigInt(Math.round(1000 * bytes)), "memory");
}
