// Amounts of a resource, which may be named by a quota's key, such as `limits.memory`.
import { count } from "../common/phrases.ts";
import { ONE } from "./pod-size.ts";

const MEBIBYTE = 2n ** 20n * ONE;

/** As a Kubernetes quantity. Bytes are rounded up to a whole Mi, so that the amount is enough. */
export function quantityOf(milli: bigint, resource: string): string {
  if (!/memory$|storage$|hugepages-/.test(resource)) return milli % ONE === 0n ? String(milli / ONE) : `${milli}m`;
  const mebibytes = (milli + MEBIBYTE - 1n) / MEBIBYTE;
  return mebibytes % 1024n === 0n ? `${mebibytes / 1024n}Gi` : `${mebibytes}Mi`;
}

/** "14 cores", "2.5 cores of limits.cpu", "3Gi of memory", "4 pods". */
export function resourceAmountText(milli: bigint, resource: string): string {
  const plain = resource.replace(/^requests\./, "");
  const units = Number(milli) / Number(ONE);
  if (plain === "cpu") return count(units, "core");
  if (plain === "limits.cpu") return `${count(units, "core")} of ${plain}`;
  if (plain === "pods" || plain === "count/pods") return count(units, "pod");
  return `${quantityOf(milli, resource)} of ${plain}`;
}
