// The changes in a report of `check`, `tune` or `headroom`, or in HpaReviews.
import * as v from "valibot";
import {
  CLUSTER_ANNOTATION,
  DEPLOYED_BY_ANNOTATION,
  HPA_REVIEW,
  type Patch,
  SOURCE_ANNOTATION,
} from "../../api/hpa-health.ts";
import { REVIEW_OBJECT } from "../../api/hpa-review.ts";
import type { ChangeSet } from "../../changes/change.ts";
import { fieldAt, formatPath } from "../../changes/fields.ts";
import { UsageError } from "../../common/errors.ts";
import { keyOf } from "../../common/object-key.ts";
import { count, distinct } from "../../common/phrases.ts";
import { parseDocuments } from "../../manifests/files/documents.ts";
import type { Entry } from "../../manifests/origin.ts";
import { readSource, STANDARD_INPUT } from "../../disk/read-files.ts";
import { ANNOTATED_CHANGE_SET, CHANGES_ANNOTATION, CHECK_REPORT } from "../../api/reports/check.ts";
import { HEADROOM_REPORT } from "../../api/reports/headroom.ts";
import { TUNE_REPORT } from "../../api/reports/tuning.ts";

/** The changes of one finding or option, which are placed together or not at all. */
export interface Proposal {
  readonly namespace: string;
  /** Of the HPA. */
  readonly name: string;
  /** The reason or the goal. */
  readonly label: string;
  /** Absent where the report has advice that it cannot express as changes. */
  readonly changeSet?: ChangeSet;
  /** The file that the HPA was read from, for a report of files. */
  readonly file?: string;
  /** The objects that a finding of our own check is about, which need no search. */
  readonly entries?: readonly Entry[];
}

export interface Proposals {
  readonly proposals: readonly Proposal[];
  /** Of every HPA in the report, with changes or without. */
  readonly namespaces: readonly string[];
  /** Of the cluster that the report is of. */
  readonly context?: string;
  /** Patches that are another team's to decide on. */
  readonly quotas?: readonly { readonly namespace: string; readonly patch: Patch }[];
  readonly notes?: readonly string[];
}

const HOW_TO_MAKE = "Make one with hpa-health check, tune or headroom, and -o json.";

const REVIEW_LIST = v.object({ items: v.array(REVIEW_OBJECT) });
/** Advice moves in steps, and each looks at the week before it. */
const OLDEST_REVIEW_MS = 7 * 86_400_000;

const REPORT = v.variant("kind", [CHECK_REPORT, TUNE_REPORT, HEADROOM_REPORT]);

export async function readProposals(path: string, goal: string | undefined): Promise<Proposals> {
  const source = await readSource(path === "-" ? STANDARD_INPUT : path);
  const { file } = source;
  const [document, ...more] = parseDocuments(source).values.filter(Boolean);
  const reviews = more.length === 0 ? reviewsIn(document) : undefined;
  if (reviews) return ofReviews(conformed(REVIEW_LIST, reviews, file).items, goal, Date.now());
  if (!fieldAt(document, ["items"]) || more.length > 0) {
    throw new UsageError(`${file} is ${document ? "not one report" : "empty"}. ${HOW_TO_MAKE}`);
  }
  if (fieldAt(document, ["kind"]) === undefined) {
    throw new UsageError(`${file} has no kind, so it is not a report of this version. ${HOW_TO_MAKE}`);
  }
  const report = conformed(REPORT, document, file);
  if (report.kind === "TuneReport") return { ...ofTune(report, goal), context: report.context };
  if (goal !== undefined && report.items.length > 0)
    throw new UsageError(`--goal chooses among the options of tune, and ${file} is not a report of tune.`);
  return { ...(report.kind === "List" ? ofCheck(report, file) : ofHeadroom(report)), context: report.context };
}

function conformed<T>(schema: v.GenericSchema<unknown, T>, input: unknown, what: string): T {
  const result = v.safeParse(schema, input, { abortEarly: true });
  if (result.success) return result.output;
  const [{ path = [], message }] = result.issues;
  const place = path.length > 0 ? `, at ${formatPath(path.map(({ key }) => key as string | number))}` : "";
  throw new UsageError(`${what} is not a valid report${place}: ${message}. ${HOW_TO_MAKE}`);
}

function ofCheck({ items }: v.InferOutput<typeof CHECK_REPORT>, file: string): Proposals {
  const clusters = distinct(items.flatMap(({ metadata }) => metadata.annotations?.[CLUSTER_ANNOTATION] ?? []));
  if (clusters.length > 1) {
    throw new UsageError(
      `the report covers ${count(clusters.length, "cluster")}. Make one for the cluster that these files are for.`,
    );
  }
  const proposals = items.flatMap(({ metadata: { namespace, name, annotations = {} }, status }) =>
    status.findings.filter(isToBeFixed).map(({ reason }) => {
      const key = `${CHANGES_ANNOTATION}.${reason}`;
      const json = annotations[key];
      return {
        namespace,
        name,
        label: reason,
        changeSet: json === undefined ? undefined : conformed(ANNOTATED_CHANGE_SET, json, `${key} in ${file}`),
        file:
          annotations[DEPLOYED_BY_ANNOTATION] ?? annotations[`${SOURCE_ANNOTATION}.${reason}`]?.replace(/:\d+$/, ""),
      };
    }),
  );
  return { proposals, namespaces: items.map(({ metadata }) => metadata.namespace) };
}

/** A finding that is only information is left alone: it may be meant, or muted. */
export function isToBeFixed({ severity, patch }: { readonly severity: string; readonly patch?: Patch }): boolean {
  return patch !== undefined && severity !== "info";
}

/** kubectl prints one object bare, and several as a List. Undefined for anything but HpaReviews. */
function reviewsIn(document: unknown): object | undefined {
  const items = fieldAt(document, ["items"]) ?? [document];
  return Array.isArray(items) && fieldAt(items[0], ["kind"]) === HPA_REVIEW.kind ? { items } : undefined;
}

function ofReviews(
  reviews: readonly v.InferOutput<typeof REVIEW_OBJECT>[],
  goal: string | undefined,
  now: number,
): Proposals {
  const all = reviews.map(({ metadata, status }) => ({ ...status, ...metadata }));
  const old = all.filter(({ reviewedAt }) => now - Date.parse(reviewedAt) > OLDEST_REVIEW_MS);
  const { proposals, notes = [] } = ofTune({ items: all.filter((item) => !old.includes(item)) }, goal);
  return {
    proposals,
    namespaces: all.map(({ namespace }) => namespace),
    notes: [...notes, ...old.map((item) => `The review of ${keyOf(item)} is over a week old, so it is left out.`)],
  };
}

function ofTune({ items }: Pick<v.InferOutput<typeof TUNE_REPORT>, "items">, goal: string | undefined): Proposals {
  const proposals = items.flatMap(({ namespace, name, file, options, recommended }) =>
    options
      .filter((option) => option.goal === (goal ?? recommended))
      .map((option) => ({ namespace, name, label: option.goal, changeSet: option.changeSet, file })),
  );
  const without = items.length - proposals.length;
  const lacking = goal === undefined ? "recommends no change" : `has no ${goal} option`;
  return {
    proposals,
    namespaces: items.map(({ namespace }) => namespace),
    notes: without > 0 ? [`The report ${lacking} for ${count(without, "HPA")}.`] : [],
  };
}

function ofHeadroom({ items, shortages }: v.InferOutput<typeof HEADROOM_REPORT>): Proposals {
  return {
    proposals: items.flatMap(({ namespace, name, file, patch, changeSet }) =>
      patch ? { namespace, name, label: "headroom", changeSet, file } : [],
    ),
    namespaces: items.map(({ namespace }) => namespace),
    quotas: shortages.flatMap(({ namespace, patch }) => (patch && namespace ? { namespace, patch } : [])),
    notes: items.flatMap(({ namespace, name, patch, note }) => (note && !patch ? `${namespace}/${name}: ${note}` : [])),
  };
}
