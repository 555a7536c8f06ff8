import PQueue from "p-queue";
import { PROGRAMS_AT_ONCE } from "../../manifests/programs.ts";
import { KINDS } from "../../cluster/kinds.ts";
import { UsageError } from "../../common/errors.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { count } from "../../common/phrases.ts";
import { valueOf } from "../../diagnosis/snapshot.ts";
import { checkHpa, type CheckRequest, type CheckResult, type HpaResult } from "./check.ts";
import { historyNotes, previousOf } from "../../cluster/operator-records.ts";
import { scaledJobNotes, unreadNotes } from "./unread.ts";
import { type Autoscaler, autoscalersIn, isAskedFor } from "../../manifests/objects/autoscalers.ts";
import { doubtAbout } from "../../manifests/objects/doubts.ts";
import { dumpedEvidence, dumpedRecords } from "../../manifests/objects/dump.ts";
import { FileCluster } from "../../manifests/objects/file-cluster.ts";
import { isLive } from "../../manifests/files/manifests.ts";
import { destinationIn, placesOf, sourceOf } from "./places.ts";
import { type FileInput, inputOf } from "../../manifests/objects/read-input.ts";
import { type FileRequest, withRepository } from "../../manifests/repository.ts";

export async function checkFiles(files: FileRequest, request: CheckRequest): Promise<CheckResult> {
  return withRepository(files, (repository) => checkInput(inputOf(repository, files), files, request));
}

/** A result, with the autoscaler that it is of. */
export type FileResult = HpaResult & { readonly autoscaler: Autoscaler };

export async function checkInput(
  input: FileInput,
  files: Pick<FileRequest, "namespaces" | "paths">,
  request: CheckRequest,
): Promise<Omit<CheckResult, "results"> & { readonly results: readonly FileResult[] }> {
  const { index, errors } = input;
  const autoscalers = autoscalersIn(input);
  const asked = autoscalers.filter(({ manifest }) => isAskedFor(manifest, request));
  const isChosen = (namespace: string): boolean =>
    files.namespaces.length === 0 || files.namespaces.includes(namespace);
  const chosen = asked.filter(({ hpa }) => isChosen(hpa.namespace));
  const jobs = index
    .all(KINDS.ScaledJob.group, "ScaledJob")
    .filter((job) => isAskedFor(job, request) && isChosen(job.namespace));
  const jobNotes = scaledJobNotes(jobs.map(({ name }) => name));
  if (request.name !== undefined && chosen.length === 0 && errors.length === 0) {
    throw new UsageError(
      jobNotes[0] ?? `no HPA "${request.name}" in the input; hpa-health check -f lists those that it holds`,
    );
  }

  const records = dumpedRecords(index, Date.now());
  const cluster = new FileCluster(input, autoscalers);
  const read = dumpedEvidence(index, records.readAt);
  const byName = groupBy(chosen, ({ hpa }) => keyOf(hpa));
  const checked: FileResult[] = [];
  for (const autoscaler of chosen) {
    const gathered = cluster.snapshotOf(autoscaler, {
      now: records.readAt,
      settings: request.settings,
      source: isLive(autoscaler.manifest) ? "once" : "manifest",
      evidence: {},
      observedChanges: [],
    });
    const previous = previousOf(records, autoscaler.hpa, valueOf(gathered.owners?.scaledObject));
    const snapshot = { ...gathered, previous };
    let result = await checkHpa(snapshot, read, request);
    const { written } = snapshot;
    const doubt = written && doubtAbout(cluster, autoscaler, result.verdict.status.findings);
    if (doubt) result = await checkHpa({ ...snapshot, written: { ...written, doubt } }, read, request);
    const source = sourceOf(autoscaler, files.paths);
    const isNameShared = (byName.get(keyOf(autoscaler.hpa))?.length ?? 0) > 1;
    checked.push({
      ...result,
      autoscaler,
      source,
      // A plain file's HPA is told apart by its place, but a base or a template is the same for every environment.
      environment: isNameShared && autoscaler.manifest.build ? source : undefined,
      destination: destinationIn(input, autoscaler, result),
    });
  }
  // Finding a line may take runs of helm.
  const results = await new PQueue({ concurrency: PROGRAMS_AT_ONCE }).addAll(
    checked.map((result) => async () => ({ ...result, places: await placesOf(input, result.autoscaler, result) })),
  );

  const leftOut = asked.length - chosen.length;
  const notes = [
    ...(autoscalers.length === 0 ? emptinessNotes(input) : []),
    ...(autoscalers.length > 0 && asked.length === 0 && request.selector ? ["No HPA has those labels."] : []),
    ...jobNotes,
    ...input.notes,
    ...(leftOut > 0 ? [`Left out ${count(leftOut, "HPA")} of other namespaces.`] : []),
    ...unreadNotes(results),
    ...historyNotes(records, results),
  ];
  return { results, notes, errors };
}

function emptinessNotes({ errors, embedsAutoscaler }: FileInput): string[] {
  return errors.length === 0 && !embedsAutoscaler ? ["The input holds no HorizontalPodAutoscaler."] : [];
}
