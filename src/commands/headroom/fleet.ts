// The HPAs that are asked about, diagnosed, with what they will grow into.
import type { NodeView } from "../../autoscaling/scheduling.ts";
import { groupBy } from "../../common/group-by.ts";
import { count, distinct } from "../../common/phrases.ts";
import type { Problem } from "../../common/place.ts";
import { type Facts, factsOf } from "../../diagnosis/facts/facts.ts";
import type { Input } from "../../diagnosis/snapshot.ts";
import type { Connection } from "../../kube/connection.ts";
import { inputOf } from "../../manifests/objects/read-input.ts";
import { type FileRequest, withRepository } from "../../manifests/repository.ts";
import { withApi } from "../../cluster/live/read-cluster.ts";
import { readClusterWithNodes } from "../../cluster/live/read-nodes.ts";
import type { CheckRequest, HpaResult } from "../check/check.ts";
import { checkOnce } from "../check/check-cluster.ts";
import { checkInput } from "../check/check-files.ts";
import { withReviews } from "../check/reviews.ts";
import { unreadNotes } from "../check/unread.ts";
import { AdmissionReader } from "./admission.ts";
import { quotasInFiles } from "./file-quotas.ts";
import type { Surroundings } from "./workload.ts";

export interface Member extends HpaResult, Surroundings {
  readonly facts: Facts;
}

export interface Fleet {
  readonly context?: string;
  readonly members: readonly Member[];
  /** Absent for files. */
  readonly view?: Input<NodeView>;
  readonly notes: readonly string[];
  readonly errors: readonly Problem[];
}

const NOT_READ = { state: "unreadable", cause: "they were not read" } as const;

export interface Asking {
  readonly dryRun: boolean;
  /** Whether an HPA that is at its maximum may need new pods all the same, for a larger load or for lost ones. */
  readonly changesDemand: boolean;
  readonly readsReviews: boolean;
}

/** Without `namespaces`, it takes all of them. */
export function fleetInCluster(
  connection: Connection,
  namespaces: readonly string[],
  request: CheckRequest,
  onProgress: (text: string) => void,
  asking: Asking,
): Promise<Fleet> {
  return withApi(connection, onProgress, async (api, now) => {
    const reading = readClusterWithNodes(api, namespaces.length > 0 ? namespaces : [undefined]);
    const { results, notes, errors } = await checkOnce(
      api,
      now,
      namespaces,
      request,
      async () => (await reading).cache,
    );
    const reviewed = asking.readsReviews ? await withReviews(api, namespaces, results) : { results, notes: [] };
    const { view } = await reading;
    const placements: Surroundings["placements"] =
      view.state === "found"
        ? { state: "found", value: new Map(view.value.pods.map(({ pod, placement }) => [pod, placement])) }
        : view;
    const admissions = new AdmissionReader(api, asking);
    const members = await Promise.all(
      reviewed.results.map(async (result): Promise<Member> => {
        const facts = factsOf(result.snapshot);
        const mayGetPods =
          facts.target && (asking.changesDemand || result.review || facts.pods.existing < facts.hpa.max);
        const admission = mayGetPods ? await admissions.read(facts) : undefined;
        return { ...result, facts, quotas: result.snapshot.quotas ?? NOT_READ, placements, admission };
      }),
    );
    const ofNodes =
      view.state === "found" ? [] : [`Only maxReplicas and quotas were checked, since hpa-health ${view.cause}.`];
    // The rest of a check's notes are about the operator's records, which are not used here.
    return {
      members,
      view,
      errors,
      notes:
        results.length === 0
          ? notes
          : [
              ...ofNodes,
              ...admissionNotes(members),
              ...unreadNotes(results),
              ...quotaNotes(members),
              ...reviewed.notes,
            ],
    };
  });
}

export async function fleetInFiles(files: FileRequest, request: CheckRequest): Promise<Fleet> {
  const { input, results, notes, errors } = await withRepository(files, async (repository) => {
    const read = inputOf(repository, files);
    return { input: read, ...(await checkInput(read, files, request)) };
  });
  const { members, notes: ofQuotas } = quotasInFiles(
    input,
    results.map((result) => ({ ...result, facts: factsOf(result.snapshot) })),
  );
  const own = ["Node capacity and admission are not checked for files.", ...ofQuotas, ...quotaNotes(members)];
  return { members, errors, notes: results.length === 0 ? notes : [...own, ...input.notes] };
}

function admissionNotes(members: readonly Member[]): string[] {
  const causes = members.flatMap(({ admission }) =>
    distinct([admission?.pod, admission?.scale].flatMap((one) => (one?.state === "not-tried" ? one.cause : []))),
  );
  return [...groupBy(causes, (cause) => cause)].map(
    ([cause, { length }]) => `Admission was not tried for ${count(length, "HPA")}, since ${cause}.`,
  );
}

function quotaNotes(members: readonly Member[]): string[] {
  const causes = members.flatMap(({ quotas }) => (quotas.state === "unreadable" ? quotas.cause : []));
  return [...new Set(causes)].map((cause) => `Could not read ResourceQuotas: ${cause.replace(/\.$/, "")}.`);
}
