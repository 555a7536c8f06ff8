import { LEASE_NAME } from "../../api/hpa-health.ts";
import { KINDS, type ListScope } from "../kinds.ts";
import type { RawHpaHealth, StoredStatus } from "../project/stored-status.ts";
import type { Api } from "../../kube/client.ts";
import { hasCode, stableCause } from "../../kube/errors.ts";
import { type Lease, LEASES } from "../../kube/lease.ts";
import { listEach } from "../../kube/list.ts";
import { apiPathOf } from "../../kube/resource.ts";
import { type OperatorRecords, statusEntry } from "../operator-records.ts";

/** Where the shipped manifests put the operator. */
const USUAL_NAMESPACE = "hpa-health";

export async function readOperatorRecords(
  api: Api,
  now: () => number,
  scopes: readonly ListScope[],
): Promise<OperatorRecords> {
  const dated = async (): Promise<Omit<OperatorRecords, "statuses">> => ({
    leases: await readLeases(api, scopes),
    readAt: now(),
  });
  const [statuses, leases] = await Promise.all([readStatuses(api, scopes), dated()]);
  return { statuses, ...leases };
}

async function readStatuses(api: Api, scopes: readonly ListScope[]): Promise<OperatorRecords["statuses"]> {
  const value = new Map<string, StoredStatus>();
  try {
    for (const namespace of scopes) {
      const request = { path: apiPathOf(KINDS.HpaHealth, { namespace }), unread: KINDS.HpaHealth.unread };
      await listEach<RawHpaHealth>(api, request, (health) => value.set(...statusEntry(health)));
    }
    return { state: "found", value };
  } catch (error) {
    return { state: "unreadable", cause: hasCode(error, 404) ? "not installed" : stableCause(error) };
  }
}

/** The operator may run in any namespace. Without the permission to search them all, the likely ones are tried. */
async function readLeases(api: Api, scopes: readonly ListScope[]): Promise<OperatorRecords["leases"]> {
  const value: Lease[] = [];
  try {
    const query = { fieldSelector: `metadata.name=${LEASE_NAME}` };
    await listEach<Lease>(api, { path: apiPathOf(LEASES), query }, (lease) => value.push(lease));
    return { state: "found", value };
  } catch (error) {
    const tries = await Promise.allSettled(
      [...new Set([USUAL_NAMESPACE, ...scopes.flatMap((scope) => scope ?? [])])].map((likely) =>
        api.request<Lease>({ path: apiPathOf(LEASES, { namespace: likely, name: LEASE_NAME }) }),
      ),
    );
    const found = tries.flatMap((attempt) => (attempt.status === "fulfilled" ? attempt.value : []));
    return found.length > 0 ? { state: "found", value: found } : { state: "unreadable", cause: stableCause(error) };
  }
}
