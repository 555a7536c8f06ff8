import type { FileRequest } from "../../manifests/repository.ts";
import type { CheckRequest, CheckResult } from "../check/check.ts";
import { fleetInFiles } from "../headroom/fleet.ts";

/** A check of files, in whose snapshots the quotas are used as `headroom` adds them up. A manifest's quota has no status. */
export async function checkWithQuotas(files: FileRequest, request: CheckRequest): Promise<CheckResult> {
  const { members, notes, errors } = await fleetInFiles(files, request);
  const results = members.map((member) => ({ ...member, snapshot: { ...member.snapshot, quotas: member.quotas } }));
  return { results, notes, errors };
}
