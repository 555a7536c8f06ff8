import type { Finding } from "../../api/hpa-health.ts";
import type { HpaReviewStatus } from "../../api/hpa-review.ts";
import type { Selector } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { mergeEvidence } from "../../cluster/read-evidence.ts";
import type { Place, Problem } from "../../common/place.ts";
import { diagnose } from "../../diagnosis/diagnose.ts";
import { evidenceKey, type EvidenceRequest } from "../../diagnosis/evidence/requests.ts";
import type { Settings } from "../../diagnosis/settings.ts";
import type { Evidence, Snapshot } from "../../diagnosis/snapshot.ts";
import type { Verdict } from "../../diagnosis/verdict/verdict.ts";
import type { ChangeSet } from "../../changes/change.ts";
import { deployersOf } from "../../changes/deployer.ts";
import type { ClusterChoice, Destination } from "../../changes/destination.ts";
import { changeSetOf } from "../../changes/remedy.ts";
import { factsOf } from "../../diagnosis/facts/facts.ts";
import type { EvidenceReader } from "../../cluster/evidence-reader.ts";

/** One HPA's verdict, with all that it rests on. */
export interface HpaResult {
  readonly snapshot: Snapshot;
  readonly verdict: Verdict;
  /** By reason, for the findings that have a patch. */
  readonly changeSets: ReadonlyMap<string, ChangeSet>;
  readonly destination: Destination;
  /** For an HPA that was read from a file. The findings' are by reason. */
  readonly places?: {
    readonly hpa: Place;
    readonly findings: Readonly<Record<string, Place | undefined>>;
  };
  /**
   * What deploys an HPA that was read from files: a kustomization, a release or a plain file. It tells apart the
   * environments that have an HPA of the same name, and is the same in another checkout of the repository.
   */
  readonly source?: string;
  /** The same, present only where a report needs it to tell this HPA from another of the same name. */
  readonly environment?: string;
  /** Where other HPAs are short for the same quota or the same nodes: one finding for them all. They share the object. */
  readonly shared?: Pick<Finding, "reason" | "message" | "fix" | "patch">;
  /** Only `explain` and `headroom` read it. */
  readonly review?: HpaReviewStatus;
  /** Its context, where several were checked. */
  readonly cluster?: string;
  /** The reasons that a baseline has for it too. Absent without a baseline. */
  readonly inBaseline?: readonly string[];
}

/** The result of one check of a cluster or of files. */
export interface CheckResult {
  /** Of the cluster that was read, if it was one. */
  readonly context?: string;
  readonly results: readonly HpaResult[];
  /** Those that were checked, have nothing to report, and are only counted. */
  readonly quiet?: readonly HpaResult[];
  /** Whole sentences on what could not be read or judged. */
  readonly notes: readonly string[];
  /** What may have kept a whole autoscaler out of the results. */
  readonly errors: readonly Problem[];
}

/** Which HPAs to check, and how. */
export interface CheckRequest {
  readonly name?: string;
  readonly selector?: Selector;
  readonly settings: Settings;
  /** What a printed kubectl line needs to reach the cluster. */
  readonly kubectl?: ClusterChoice;
  /** Read the pods' samples even where the verdict does without them. */
  readonly withSamples: boolean;
}

/** Diagnoses until the verdict asks for nothing new. Each piece of evidence is read once. */
export async function checkHpa(
  first: Snapshot,
  read: EvidenceReader,
  { withSamples, kubectl }: CheckRequest,
): Promise<HpaResult> {
  const needsSamples = withSamples && first.source !== "manifest" && first.hpa.metrics.some((m) => isResource(m));
  const extra: EvidenceRequest[] = needsSamples ? [{ kind: "samples", essential: false }] : [];
  const asked = new Set<string>();
  let snapshot = first;
  for (;;) {
    const verdict = diagnose(snapshot, { withArithmetic: withSamples });
    const reads: Promise<Evidence>[] = [];
    for (const evidence of [...verdict.missingEvidence, ...extra]) {
      const key = evidenceKey(evidence);
      if (!asked.has(key)) reads.push(Promise.resolve(read(snapshot, evidence)));
      asked.add(key);
    }
    if (reads.length === 0) {
      const destination = { ...kubectl, namespace: snapshot.hpa.namespace, deployers: deployersOf(snapshot) };
      return { snapshot, verdict, changeSets: changeSetsOf(snapshot, verdict), destination };
    }
    snapshot = { ...snapshot, evidence: (await Promise.all(reads)).reduce(mergeEvidence, snapshot.evidence) };
  }
}

function changeSetsOf(snapshot: Snapshot, { status, edits }: Verdict): Map<string, ChangeSet> {
  const entries = status.findings.flatMap(({ reason, patch }) => {
    const edit = patch && edits[reason];
    const changeSet = edit && changeSetOf(factsOf(snapshot), edit);
    return changeSet ? [[reason, changeSet] as const] : [];
  });
  return new Map(entries);
}

export function withOnlyProblems(all: CheckResult): CheckResult {
  const isQuiet = ({ verdict: { status } }: HpaResult): boolean =>
    status.findings.length === 0 && status.state !== "Unknown";
  return { ...all, results: all.results.filter((result) => !isQuiet(result)), quiet: all.results.filter(isQuiet) };
}
