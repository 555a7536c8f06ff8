// The one table of what can be tuned.
import type { TunableField } from "../../autoscaling/annotations.ts";
import { DEFAULT_BEHAVIOR } from "../../autoscaling/controller.ts";
import type { Metric, ScalingRules } from "../../autoscaling/objects.ts";
import type { SettingsChange } from "../../changes/edit.ts";
import { exactQuantity, formatMilli } from "../../common/quantity.ts";
import { isSameData } from "../../common/same-data.ts";
import { behaviorEdit, type Candidate, changedResources } from "./candidate.ts";
import { type FieldNames, fieldNamesOf } from "./field-names.ts";
import { todayOf, todaysRequests, type TuningInput } from "./input.ts";

/** What is needed to put a change into words. */
type Described = Pick<TuningInput, "hpa" | "fieldNames" | "worker" | "pod" | "main">;

interface Tunable {
  readonly key: keyof Candidate;
  readonly field: TunableField;
  /** How it differs from today, such as "cpu target 65% → 80%". */
  changes(today: Candidate, candidate: Candidate, input: Described): string[];
  /** What to write into the autoscaler, where it differs. A request is in the workload instead. */
  edit?(today: Candidate, candidate: Candidate, metrics: readonly Metric[]): SettingsChange;
  /** For one that is made of several edits: the candidate with each of them undone. */
  withPartUndone?(today: Candidate, candidate: Candidate): Candidate[];
}

/** In the order in which changes are named. */
const TUNABLES: readonly Tunable[] = [
  {
    key: "requests",
    field: "request",
    changes: (today, candidate) =>
      changedResources(today, candidate).flatMap((resource) =>
        arrow(`${resource} request`, today, candidate, ({ requests }) =>
          exactQuantity(BigInt(requests?.[resource] ?? 0), resource),
        ),
      ),
  },
  {
    key: "targets",
    field: "target",
    changes: targetChanges,
    edit: (today, { targets }, metrics) => ({
      targets: new Map(
        metrics.flatMap((metric, index) =>
          targets[index] === today.targets[index] ? [] : [[metric, targets[index] ?? 0]],
        ),
      ),
    }),
  },
  {
    key: "without",
    field: "target",
    changes: (_, { without = [] }, { hpa }) => without.map((index) => `no ${hpa.metrics[index]?.name} metric`),
    edit: (_, { without }, metrics) => ({ without: metrics.filter((_, index) => without?.includes(index)) }),
  },
  whole(
    "min",
    "min",
    ({ min }) => min,
    (minReplicas) => ({ minReplicas }),
  ),
  whole(
    "max",
    "max",
    ({ max }) => max,
    (maxReplicas) => ({ maxReplicas }),
  ),
  whole(
    "cooldownMs",
    "behavior",
    () => "cooldownPeriod",
    (ms) => ({ cooldownSeconds: ms / 1000 }),
    (ms) => `${ms / 1000}s`,
  ),
  {
    key: "behavior",
    field: "behavior",
    changes: (today, candidate) =>
      today.behavior && !candidate.behavior
        ? ["no behavior"]
        : Object.entries(behaviorEdit(today, candidate) ?? {}).map(
            ([direction, rules]) => `${direction} ${rulesText(rules)}`,
          ),
    edit: (today, candidate) => ({ behavior: behaviorEdit(today, candidate) }),
    withPartUndone: withRuleUndone,
  },
];

function whole(
  key: "min" | "max" | "cooldownMs",
  field: TunableField,
  nameIn: (names: FieldNames) => string,
  edit: (value: number) => SettingsChange,
  text: (value: number) => string = String,
): Tunable {
  return {
    key,
    field,
    changes: (today, candidate, input) => arrow(nameIn(namesOf(input)), today, candidate, (one) => text(one[key] ?? 0)),
    edit: (_, candidate) => edit(candidate[key] ?? 0),
  };
}

function namesOf({ fieldNames, hpa }: Described): FieldNames {
  return fieldNames ?? fieldNamesOf(hpa.metrics);
}

function targetChanges(today: Candidate, candidate: Candidate, input: Described): string[] {
  return input.hpa.metrics.flatMap((metric, index) => {
    if (candidate.without?.includes(index)) return [];
    const name = namesOf(input).targets[index] ?? metric.name;
    const ofQueue = metric.target.type === "Value" ? " messages" : " messages per pod";
    const changes = arrow(name, today, candidate, ({ targets }) => targetValueText(metric, targets[index] ?? 0));
    return changes.map((change) => (index === input.worker?.metric ? change + ofQueue : change));
  });
}

function arrow(name: string, today: Candidate, candidate: Candidate, text: (values: Candidate) => string): string[] {
  return text(today) === text(candidate) ? [] : [`${name} ${text(today)} → ${text(candidate)}`];
}

export function changesText(input: Described, candidate: Candidate, from = todayOf(input)): string[] {
  const sized = (one: Candidate): Candidate => ({ ...one, requests: { ...todaysRequests(input), ...one.requests } });
  return TUNABLES.flatMap((tunable) => tunable.changes(sized(from), sized(candidate), input));
}

function differing(today: Candidate, candidate: Candidate): Tunable[] {
  return TUNABLES.filter(({ key }) => !isSameData(today[key], candidate[key]));
}

export function settingsChange(today: Candidate, candidate: Candidate, metrics: readonly Metric[]): SettingsChange {
  return differing(today, candidate).reduce(
    (all, tunable) => ({ ...all, ...tunable.edit?.(today, candidate, metrics) }),
    {},
  );
}

export function changesOnly(fields: readonly TunableField[], today: Candidate, candidate: Candidate): boolean {
  return differing(today, candidate).every(({ field }) => fields.includes(field));
}

/** In fields of a manifest. */
export function editSize(today: Candidate, candidate: Candidate): number {
  const ofBehavior = Object.values(behaviorEdit(today, candidate) ?? {}).flatMap((rules) => Object.keys(rules));
  return ofBehavior.length + differing(today, candidate).filter(({ key }) => key !== "behavior").length;
}

/** Undoes one edit after another, for as long as what is left will do. `behavior` is the hardest to read, and goes first. */
export function withoutIdleEdits(
  today: Candidate,
  candidate: Candidate,
  willDo: (one: Candidate) => boolean,
): Candidate {
  const simpler = differing(today, candidate)
    .sort((a, b) => Number(b.key === "behavior") - Number(a.key === "behavior"))
    .flatMap((tunable) => [
      { ...candidate, [tunable.key]: today[tunable.key] },
      ...(tunable.withPartUndone?.(today, candidate) ?? []),
    ])
    .find((other) => other.min <= other.max && !isSameData(other, candidate) && willDo(other));
  return simpler ? withoutIdleEdits(today, simpler, willDo) : candidate;
}

function withRuleUndone(today: Candidate, candidate: Candidate): Candidate[] {
  const { behavior } = candidate;
  if (!behavior) return [];
  return (["scaleUp", "scaleDown"] as const).flatMap((direction) => {
    const { stabilizationWindowSeconds, policies, selectPolicy } = (today.behavior ?? DEFAULT_BEHAVIOR)[direction];
    return [{ stabilizationWindowSeconds }, { policies, selectPolicy }].map((undone) => ({
      ...candidate,
      behavior: { ...behavior, [direction]: { ...behavior[direction], ...undone } },
    }));
  });
}

export function targetValueText({ target }: Metric, amount: number): string {
  return target.type === "Utilization" ? `${amount}%` : formatMilli(BigInt(amount));
}

/** A policy is named and not read as a speed: after a scale-up, it lets the count fall much faster than it sounds. */
function rulesText(rules: Partial<ScalingRules>): string {
  const { stabilizationWindowSeconds: window, policies, selectPolicy, tolerance } = rules;
  const each = policies?.map(
    ({ type, value, periodSeconds }) => `${value}${type === "Pods" ? " pods" : "%"}/${periodSeconds}s`,
  );
  const parts = [
    "stabilizationWindowSeconds" in rules && (window === undefined ? "default window" : `window ${window}s`),
    each && `policy ${each.join(" or ")}`,
    selectPolicy,
    "tolerance" in rules && (tolerance === undefined ? "default tolerance" : `tolerance ${tolerance}`),
  ];
  return parts.filter(Boolean).join(", ");
}
