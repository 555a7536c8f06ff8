// One run of `fix`.
import { distinct, list } from "../../common/phrases.ts";
import type { Settings } from "../../diagnosis/settings.ts";
import type { Draft } from "../../manifests/edit/drafts.ts";
import { type ChartSource, openChart, openFiles, type Repository } from "../../manifests/repository.ts";
import { INSTALLERS } from "../../manifests/files/manifests.ts";
import { ownFindings } from "./own-findings.ts";
import { type Outcome, placeProposal } from "./place.ts";
import { type Proposal, type Proposals, readProposals } from "./proposals.ts";

export interface FixRequest {
  readonly source: { readonly paths: readonly string[] } | ChartSource;
  /** A file, or `-`. */
  readonly report?: string;
  readonly goal?: string;
  readonly namespace?: string;
  readonly write: boolean;
  /** For the check that takes the place of a report. */
  readonly settings: Settings;
}

export interface FixResult {
  readonly placements: readonly { readonly proposal: Proposal; readonly outcome: Outcome }[];
  readonly changed: readonly Draft[];
  readonly isWritten: boolean;
  readonly quotas: NonNullable<Proposals["quotas"]>;
  /** Of the cluster that the report is of. */
  readonly context?: string;
  readonly notes: readonly string[];
}

export async function fix(request: FixRequest): Promise<FixResult> {
  const { source, report, goal, write } = request;
  const reported = report === undefined ? undefined : await readProposals(report, goal);
  const [sole, another] = distinct(reported?.namespaces ?? []);
  const opening = { namespace: request.namespace, willSave: write };
  const repository = await ("paths" in source
    ? openFiles(source.paths, opening)
    : openChart(source, opening, another === undefined ? sole : undefined));
  const { proposals, quotas = [], notes = [] } = reported ?? (await ownFindings(repository, request));

  let { drafts } = repository;
  const placements: FixResult["placements"][number][] = [];
  for (const proposal of proposals) {
    const placed = await placeProposal(proposal, {
      ...repository,
      found: repository.drafts,
      drafts,
      // Our own check has chosen a namespace for the objects that name none.
      namespace: reported ? repository.namespace : proposal.namespace,
      reported: reported?.namespaces ?? [],
    });
    placements.push({ proposal, outcome: placed.outcome });
    drafts = placed.drafts;
  }
  if (write) await drafts.save();

  const isSomeElsewhere = placements.some(({ outcome }) => outcome.state === "elsewhere");
  return {
    placements,
    changed: drafts.changed,
    isWritten: write,
    quotas,
    context: reported?.context,
    notes: [
      ...notes,
      ...repository.passedOver.flatMap(({ error, isTemplate }) => (isTemplate ? [] : `Passed over: ${error.message}`)),
      ...(isSomeElsewhere || !reported ? unrenderedNotes(repository) : []),
    ],
  };
}

function unrenderedNotes({ charts, entries }: Repository): string[] {
  const installers = entries.filter(
    ({ group, kind }) => kind !== "Kustomization" && INSTALLERS.some((one) => one.group === group && one.kind === kind),
  );
  const places = [...charts, ...installers.map(({ origin }) => origin.name)];
  const how =
    "For what a chart gives, use --chart, --release and --values, which also takes a HelmRelease or an Application.";
  return places.length > 0 ? [`No chart is rendered for ${list(places)}. ${how}`] : [];
}
