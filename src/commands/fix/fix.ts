// One run of `fix`.
import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import type { Selector } from "../../autoscaling/objects.ts";
import { UsageError } from "../../common/errors.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { distinct, list } from "../../common/phrases.ts";
import type { Settings } from "../../diagnosis/settings.ts";
import { typeAt } from "../../disk/read-files.ts";
import type { Draft } from "../../manifests/edit/drafts.ts";
import { isHpa, type Manifest } from "../../manifests/files/manifests.ts";
import { type GivenChart, withChart } from "../../manifests/given-chart.ts";
import { isAskedFor } from "../../manifests/objects/autoscalers.ts";
import { problemsOf } from "../../manifests/objects/read-input.ts";
import { withGeneratedHpas } from "../../manifests/objects/scaled-objects.ts";
import type { Entry } from "../../manifests/origin.ts";
import { type FileRequest, type Repository, withRepository } from "../../manifests/repository.ts";
import { ObjectFinder } from "./find-object.ts";
import { ownFindings } from "./own-findings.ts";
import { type ProposalOutcome, placeProposals } from "./place.ts";
import { type Proposal, type Proposals, readProposals } from "./proposals.ts";

export interface FixRequest {
  /** Its namespace is where the objects that name none are deployed. */
  readonly files: FileRequest;
  /** It takes the place of the paths. */
  readonly chart?: GivenChart;
  /** A file, or `-`. */
  readonly report?: string;
  readonly goal?: string;
  /** Only the HPAs that have these labels in the files. */
  readonly selector?: Selector;
  readonly write: boolean;
  /** For the check that takes the place of a report. */
  readonly settings: Settings;
}

export interface FixResult {
  readonly placements: readonly { readonly proposal: Proposal; readonly outcome: ProposalOutcome }[];
  readonly changed: readonly Draft[];
  readonly isWritten: boolean;
  /** Whether something that could not be rendered may have kept a patch from being found or placed. */
  readonly isIncomplete: boolean;
  readonly quotas: NonNullable<Proposals["quotas"]>;
  /** Of the cluster that the report is of. */
  readonly context?: string;
  readonly notes: readonly string[];
}

export async function fix(request: FixRequest): Promise<FixResult> {
  const { files, chart, report, goal, write: willSave } = request;
  const stream = files.paths.find((path) => path === "-" || typeAt(path) === "stream");
  if (stream) throw new UsageError(`fix edits files, and ${stream} is a stream. Give -f a file or a folder.`);
  const reported = report === undefined ? undefined : await readProposals(report, goal);
  const [sole, another] = distinct(reported?.namespaces ?? []);
  const use = (repository: Repository): Promise<FixResult> => fixIn(repository, request, reported);
  if (!chart) return withRepository({ ...files, willSave }, use);
  const likelyNamespace = another === undefined ? sole : undefined;
  return withChart({ ...files, ...chart, namespace: files.namespaces[0], likelyNamespace, willSave }, use);
}

async function fixIn(whole: Repository, request: FixRequest, reported: Proposals | undefined): Promise<FixResult> {
  const { files, selector, settings, write } = request;
  const [unreadable] = whole.required;
  if (unreadable) throw unreadable.error;
  const repository = { ...whole, entries: whole.entries.filter((entry) => !isChartTemplate(entry)) };
  const { entries, skipped, unusedCharts } = repository;
  const all = reported ?? (await ownFindings(repository, files, { settings, selector, withSamples: false }));
  const { proposals, notes: ofSelector } =
    reported && selector ? picked(all.proposals, selector, repository) : { ...all, notes: [] };

  const scope = { entries, skipped, namespace: files.namespaces[0], reported: all.namespaces, context: all.context };
  const { outcomes, drafts } = await placeProposals(proposals, repository, new ObjectFinder(scope));
  if (write) await drafts.save();

  const placements = proposals.map((proposal) => ({ proposal, outcome: outcomes.get(proposal) as ProposalOutcome }));
  const isSomeMissing = !reported || placements.some(({ outcome }) => outcome.state !== "placed");
  const unavailable = skipped.filter(({ cause, mayHoldAutoscaler }) => cause === "unavailable" && mayHoldAutoscaler);
  const how = "Install it with a HelmRelease or an Application, or give --chart, --release and --values.";
  return {
    placements,
    changed: drafts.changed,
    isWritten: write,
    isIncomplete: reported
      ? placements.some(({ outcome }) => outcome.state === "refused" && outcome.needsRendering)
      : unavailable.length > 0,
    quotas: (all.quotas ?? []).filter(
      ({ namespace }) => !selector || proposals.some((one) => one.namespace === namespace),
    ),
    context: all.context,
    notes: [
      ...(all.notes ?? []),
      ...ofSelector,
      ...problemsOf(skipped.filter(({ cause }) => cause !== "template")).map(({ message }) => `Skipped: ${message}`),
      ...(isSomeMissing && unusedCharts.length > 0 ? [`No chart is rendered for ${list(unusedCharts)}. ${how}`] : []),
    ],
  };
}

/** A report has no labels, so they are those of the HPA or the ScaledObject in the files. */
function picked(
  proposals: readonly Proposal[],
  selector: Selector,
  { entries }: Repository,
): { proposals: Proposal[]; notes: string[] } {
  const autoscalers = groupBy(withGeneratedHpas(entries.map(({ object }) => object)).filter(isHpa), ({ name }) => name);
  const definitionsOf = ({ name, namespace }: Proposal): Manifest[] =>
    (autoscalers.get(name) ?? []).filter((one) => (one.namespace ?? namespace) === namespace);
  const unknown = proposals.filter((proposal) => definitionsOf(proposal).length === 0).map(keyOf);
  return {
    proposals: proposals.filter((proposal) => definitionsOf(proposal).some((one) => isAskedFor(one, { selector }))),
    notes: unknown.length > 0 ? [`Left out, since these files do not show their labels: ${list(unknown)}.`] : [],
  };
}

/** A template without a variable in it parses like a manifest, but every release of the chart shares it. */
function isChartTemplate({ object }: Entry): boolean {
  const steps = object.build ? [] : resolve(object.file).split(sep);
  return steps.some(
    (step, index) => step === "templates" && existsSync([...steps.slice(0, index), "Chart.yaml"].join(sep)),
  );
}
