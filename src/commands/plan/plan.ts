// One run of `plan`.
import PQueue from "p-queue";
import type { Selector } from "../../autoscaling/objects.ts";
import { answersTo } from "../../autoscaling/owners.ts";
import { matches } from "../../autoscaling/selector.ts";
import { UsageError } from "../../common/errors.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { count, distinct, list } from "../../common/phrases.ts";
import type { Place, Problem } from "../../common/place.ts";
import { type Price, priced } from "../../tuning/model/saving.ts";
import { additionOf, type AutoscalerChange, changeOf, removalOf } from "../../tuning/plan/change.ts";
import { type Pair, pairsOf, pairsWithCluster, sideShown } from "../../tuning/plan/pairs.ts";
import { type Side, sideOf } from "../../tuning/plan/side.ts";
import { cannotJudge, type PlanVerdict, sortedByVerdict } from "../../tuning/plan/verdict.ts";
import type { CheckResult } from "../check/check.ts";
import { type HistorySource, type JudgedChange, judgeChange } from "./plan-item.ts";

export interface PlanRequest extends HistorySource {
  readonly name?: string;
  readonly selector?: Selector;
  readonly price?: Price;
  /** The files of --base, or else what reads the cluster's autoscalers in these namespaces. */
  readonly base: CheckResult | ((namespaces: readonly string[]) => Promise<CheckResult>);
  /** The flag that gives the load of a single autoscaler, if one was given. */
  readonly flagForOne?: string;
}

export interface PlanItem extends JudgedChange {
  readonly namespace: string;
  readonly name: string;
  readonly source?: string;
  /** Absent for one that is removed. */
  readonly place?: Place;
  /** Another environment has an autoscaler of this name. */
  readonly isNameShared: boolean;
  readonly changes: readonly string[];
  readonly verdict: PlanVerdict;
}

export interface Plan {
  /** Of the cluster that the files were compared with. */
  readonly context?: string;
  /** The worst first. */
  readonly items: readonly PlanItem[];
  readonly unchanged: number;
  readonly notes: readonly string[];
  readonly errors: readonly Problem[];
}

/** Each history is read in many small queries, and is let go once its change is judged. */
const HISTORIES_AT_ONCE = 4;

export async function plan(files: CheckResult, request: PlanRequest): Promise<Plan> {
  const afters = files.results.map(sideOf);
  const { pairs: all, befores, ...base } = await paired(afters, request);
  const pairs = all.filter(({ before, after }) => [before, after].some((side) => side && isAskedFor(side, request)));
  const fileErrors = [...files.errors, ...base.errors, ...pairs.flatMap(unreadManifest)];
  if (request.name !== undefined && pairs.length === 0 && fileErrors.length === 0)
    throw new UsageError(`no HPA "${request.name}" in the input; hpa-health check -f lists those that it holds`);

  const [oldByName, newByName] = [befores, afters].map((sides) => groupBy(sides, ({ hpa }) => keyOf(hpa)));
  const othersIn = (byName: typeof oldByName, side: Side): Side[] =>
    byName?.get(keyOf(side.hpa))?.filter((other) => other !== side) ?? [];
  const changed = pairs.flatMap((pair) => {
    const change = changeIn(pair);
    if (!change) return [];
    const [olds, news] = [
      pair.before ? othersIn(oldByName, pair.before) : [],
      pair.after ? othersIn(newByName, pair.after) : [],
    ];
    const isAmbiguous = typeof request.base === "function" && news.length > 0;
    const sameNamed = pair.before ? olds : news;
    return {
      pair,
      sameNamed,
      isNameShared: olds.length + news.length > 0,
      change: isAmbiguous ? ofUnknownEnvironment(change) : change,
    };
  });
  if (request.flagForOne && changed.filter(({ change }) => change.parts).length > 1)
    throw new UsageError(
      `${request.flagForOne} is the load of one HPA, and several have changed; name one, and narrow it with -n or -f`,
    );

  let connection: ReturnType<HistorySource["connect"]> | undefined;
  const source: HistorySource = { flags: request.flags, connect: () => (connection ??= request.connect()) };
  const items = await new PQueue({ concurrency: HISTORIES_AT_ONCE }).addAll(
    changed.map(({ pair, change, sameNamed, isNameShared }) => async () => {
      const judged = await judgeChange(change, sameNamed, source);
      return { ...itemOf(pair, change, judged, request.price), isNameShared };
    }),
  );
  return {
    context: base.context,
    items: sortedByVerdict(
      items.sort((a, b) => `${keyOf(a)} ${a.source}`.localeCompare(`${keyOf(b)} ${b.source}`, "en")),
    ),
    unchanged: pairs.length - changed.length,
    notes: base.notes,
    errors: [...fileErrors, ...distinct(items.flatMap(({ error }) => error ?? [])).map((message) => ({ message }))],
  };
}

async function paired(
  afters: readonly Side[],
  request: PlanRequest,
): Promise<Omit<CheckResult, "results"> & { pairs: Pair[]; befores: Side[] }> {
  const { base } = request;
  if (typeof base !== "function") {
    const befores = base.results.map(sideOf);
    // A place in the base is no line of the change.
    const errors = base.errors.map(({ message }) => ({ message: `in --base: ${message}` }));
    return { pairs: pairsOf(befores, afters), befores, notes: [], errors };
  }
  const namespaces = distinct(afters.filter((side) => isAskedFor(side, request)).map(({ hpa }) => hpa.namespace));
  if (namespaces.length === 0) return { pairs: [], befores: [], notes: [], errors: [] };
  const { context, results, errors } = await base(namespaces);
  const befores = results.map(sideOf);
  const pairs = pairsWithCluster(befores, afters);
  const kept = new Set(pairs.map(({ before }) => before));
  const others = befores.filter((side) => !kept.has(side) && isAskedFor(side, request)).map(({ hpa }) => keyOf(hpa));
  const note = `The cluster also has ${count(others.length, "HPA")} that the files do not: ${list(others)}. Only --base shows whether one is being removed.`;
  return {
    context,
    pairs,
    befores,
    notes: [...(others.length > 0 ? [note] : []), ...pairs.flatMap(renameNote)],
    errors,
  };
}

function renameNote({ before, after }: Pair): string[] {
  return before && after && before.hpa.name !== after.hpa.name
    ? [
        `${keyOf(before.hpa)} is assumed to be deleted as ${keyOf(after.hpa)} is applied. If it stays, the two will fight.`,
      ]
    : [];
}

function isAskedFor({ hpa }: Side, { name, selector = [] }: PlanRequest): boolean {
  return (name === undefined || answersTo(hpa, name)) && matches(selector, hpa.asWritten?.labels ?? {});
}

function unreadManifest({ after }: Pair): Problem[] {
  const { unjudged, hpa, place } = after ?? {};
  return hpa && unjudged?.reason === "InputUnreadable"
    ? [{ message: `${keyOf(hpa)}: ${unjudged.message}`, place }]
    : [];
}

function changeIn(pair: Pair): AutoscalerChange | undefined {
  if (!pair.after) return removalOf(pair.before);
  return pair.before ? changeOf(pair.before, pair.after) : additionOf(pair.after);
}

function ofUnknownEnvironment({ changes }: AutoscalerChange): AutoscalerChange {
  const message =
    "The files have this HPA in several environments, and nothing says which one the cluster is. Give -f only that one.";
  return { changes, reasons: [cannotJudge(message)] };
}

function itemOf(
  pair: Pair,
  { changes }: AutoscalerChange,
  judged: JudgedChange,
  price: Price | undefined,
): Omit<PlanItem, "isNameShared"> {
  const { hpa, source } = sideShown(pair);
  const { outcome } = judged;
  const reasons = sortedByVerdict(judged.reasons);
  return {
    ...judged,
    namespace: hpa.namespace,
    name: hpa.name,
    source,
    place: pair.after?.place,
    changes,
    reasons,
    verdict: reasons[0]?.verdict ?? (outcome ? "Safe" : "CannotTell"),
    outcome: outcome && { ...outcome, saving: priced(outcome.saving, price) },
  };
}

/** 1 for a harmful change; else 2 where something could not be read; else 0. */
export function planExitCode({ items, errors }: Plan): number {
  if (items.some(({ verdict }) => verdict === "Harmful")) return 1;
  return errors.length > 0 ? 2 : 0;
}
