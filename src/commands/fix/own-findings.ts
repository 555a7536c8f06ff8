// Without a report, the patches are those that `check -f` finds in the same objects.
import { inputOf } from "../../manifests/objects/read-input.ts";
import { templateHolder } from "../../manifests/objects/targets.ts";
import type { FileRequest, Repository } from "../../manifests/repository.ts";
import type { CheckRequest } from "../check/check.ts";
import { checkInput } from "../check/check-files.ts";
import { isToBeFixed, type Proposals } from "./proposals.ts";

export async function ownFindings(
  repository: Repository,
  files: Pick<FileRequest, "paths" | "namespaces">,
  request: CheckRequest,
): Promise<Proposals> {
  const input = inputOf(repository, files);
  const { results } = await checkInput(input, files, request);
  const proposals = results.flatMap(({ autoscaler: { manifest, target }, snapshot: { hpa }, verdict, changeSets }) => {
    const workloads = target.manifest ? [target.manifest, templateHolder(input.index, target.manifest)] : [];
    const entries = [manifest, ...workloads].flatMap((one) => input.entries.get((one.generatedFrom ?? one).body) ?? []);
    return verdict.status.findings.filter(isToBeFixed).map(({ reason }) => ({
      namespace: hpa.namespace,
      name: hpa.name,
      label: reason,
      changeSet: changeSets.get(reason),
      entries,
    }));
  });
  const hasMore = results.some(
    ({ verdict: { status } }) =>
      status.state === "Unknown" || status.findings.some(({ patch, severity }) => !patch && severity !== "info"),
  );
  return {
    proposals,
    namespaces: results.map(({ snapshot }) => snapshot.hpa.namespace),
    notes: hasMore ? ["hpa-health check -f reports more findings in these objects, which no patch can fix."] : [],
  };
}
