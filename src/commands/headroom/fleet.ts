// The HPAs that are asked about, diagnosed, with what they will grow into.
import type { NodeView } from "../../autoscaling/scheduling.ts";
import type { Problem } from "../../common/place.ts";
import { type Facts, factsOf } from "../../diagnosis/facts/facts.ts";
import type { Input } from "../../diagnosis/snapshot.ts";
import type { Connection } from "../../kube/connection.ts";
import { type FileRequest, readInput } from "../../sources/files/read-input.ts";
import { withApi } from "../../sources/live/read-cluster.ts";
import { readClusterWithNodes } from "../../sources/live/read-nodes.ts";
import type { CheckRequest, HpaResult } from "../check/check.ts";
import { checkOnce } from "../check/check-cluster.ts";
import { checkInput } from "../check/check-files.ts";
import { unreadNotes } from "../check/unread.ts";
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

/** Without `namespaces`, it takes all of them. */
export function fleetInCluster(
  connection: Connection,
  namespaces: readonly string[],
  request: CheckRequest,
  onProgress: (text: string) => void,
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
    const { view } = await reading;
    const placements: Surroundings["placements"] =
      view.state === "found"
        ? { state: "found", value: new Map(view.value.pods.map(({ pod, placement }) => [pod, placement])) }
        : view;
    const members = results.map((result) => {
      const { snapshot } = result;
      return { ...result, facts: factsOf(snapshot), quotas: snapshot.quotas ?? NOT_READ, placements };
    });
    const ofNodes = view.state === "found" ? [] : [`It answers for maxima and quotas only, since it ${view.cause}.`];
    // The rest of a check's notes are about the operator's records, which are not used here.
    return {
      members,
      view,
      errors,
      notes: results.length === 0 ? notes : [...ofNodes, ...unreadNotes(results), ...quotaNotes(members)],
    };
  });
}

export async function fleetInFiles(files: FileRequest, request: CheckRequest): Promise<Fleet> {
  const input = await readInput(files);
  const { results, notes, errors } = await checkInput(input, files, request);
  const { members, notes: ofQuotas } = quotasInFiles(
    input,
    results.map((result) => ({ ...result, facts: factsOf(result.snapshot) })),
  );
  const own = ["On files it answers for maxima and quotas, and not for nodes.", ...ofQuotas, ...quotaNotes(members)];
  return { members, errors, notes: results.length === 0 ? notes : [...own, ...input.notes] };
}

function quotaNotes(members: readonly Member[]): string[] {
  const causes = members.flatMap(({ quotas }) => (quotas.state === "unreadable" ? quotas.cause : []));
  return [...new Set(causes)].map((cause) => `Could not read ResourceQuotas: ${cause.replace(/\.$/, "")}.`);
}
