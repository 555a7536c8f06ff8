// The stages of one sync of the controller, each with what it found and whether a finding breaks it.
import { type Severity, type Stage, STAGES } from "../api/reasons.ts";
import { count, distinct, named } from "../common/phrases.ts";
import type { Snapshot } from "../diagnosis/snapshot.ts";
import type { ApiState, Arithmetic } from "../diagnosis/verdict/arithmetic.ts";

/** `?`: what the stage needs could not be read. `-`: an earlier stage left it nothing to work on. */
export type Mark = "ok" | "BROKEN" | "WARN" | "info" | "?" | "-";

export interface StageLine {
  readonly stage: Stage;
  readonly mark: Mark;
  readonly text: string;
}

type Observation = readonly [Mark, string];

const MARKS: Readonly<Record<Severity, Mark>> = { critical: "BROKEN", warning: "WARN", info: "info" };

export function pipelineLines(snapshot: Snapshot, arithmetic: Arithmetic, deployed: boolean): StageLine[] {
  const observations: Record<Stage, Observation> = {
    controller: ["-", "the controller is not updating the HPA's status"],
    target: target(snapshot, arithmetic),
    "metrics API": metricsApis(arithmetic),
    pods: deployed ? pods(snapshot, arithmetic) : ["-", "a manifest has none yet"],
    requests: requests(arithmetic),
    ratio: ratio(arithmetic),
    limits: limits(snapshot, arithmetic),
  };
  return STAGES.flatMap((stage) => {
    const [mark, text] = observations[stage];
    const faults = arithmetic.faults.filter((fault) => fault.stage === stage);
    const [worst] = faults;
    if (!worst) return stage === "controller" ? [] : { stage, mark, text };
    return { stage, mark: MARKS[worst.severity], text: `${faults.map(({ reason }) => reason).join(", ")}: ${text}` };
  });
}

function target({ target: lookup, hpa }: Snapshot, { selector }: Arithmetic): Observation {
  if (lookup.state === "unreadable") return ["?", `could not read ${named(hpa.targetRef)}: ${lookup.cause}`];
  if (lookup.state === "not-scalable") return ["-", `${named(hpa.targetRef)} cannot be scaled`];
  if (lookup.state !== "found") return ["-", `${named(hpa.targetRef)} does not exist`];
  const { value } = lookup;
  const selects = typeof value.selector === "string" ? `its selector is ${value.selector}` : `selector ${selector}`;
  return ["ok", `${named(value)}, ${count(value.asked, "replica")}, ${selects}`];
}

function metricsApis({ apis }: Arithmetic): Observation {
  const stateText = (state?: ApiState): string =>
    state === "answering" ? "answering the controller" : (state ?? "not visible");
  const texts = apis.map(({ group, state }) => `${group ?? "an unknown API"} is ${stateText(state)}`);
  return [apis.every(({ state }) => state) ? "ok" : "?", distinct(texts).join("; ")];
}

function pods(snapshot: Snapshot, arithmetic: Arithmetic): Observation {
  if (snapshot.pods.state === "unreadable") return ["?", `could not read them: ${snapshot.pods.cause}`];
  if (!arithmetic.pods) return ["-", "no selector to find them by"];
  const { selected, ready, foreign } = arithmetic.pods;
  return [
    "ok",
    `${selected} selected, ${foreign > 0 ? `${foreign} not the target's, of the rest ` : ""}${ready} Ready`,
  ];
}

function requests(arithmetic: Arithmetic): Observation {
  if (!arithmetic.requests) return ["ok", "no metric needs them"];
  const { pods: all, set } = arithmetic.requests;
  return all === 0 ? ["-", "no pods to read them from"] : ["ok", `set in ${set} of ${count(all, "pod")}`];
}

function ratio({ metrics, proposal }: Arithmetic): Observation {
  const each = metrics.map(({ metric, proposal: own }) => `${metric.name} proposes ${own ?? "nothing"}`).join(", ");
  const blocked = proposal === undefined && metrics.some((metric) => metric.proposal !== undefined);
  return [proposal === undefined ? "-" : "ok", blocked ? `${each}, which blocks a scale-down` : each];
}

function limits({ hpa }: Snapshot, { proposal, next }: Arithmetic): Observation {
  const bounds = `min ${hpa.min}, max ${hpa.max}`;
  if (!next) return ["-", bounds];
  const held = next.afterWindow ? ", once the stabilization window has passed" : "";
  return ["ok", `${bounds} and the rate limit allow ${next.replicas} for a proposal of ${proposal}${held}`];
}
