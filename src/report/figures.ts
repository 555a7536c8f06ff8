// What `tune` and `explain` both say of an HPA's past. Each is empty where its figures are not known.
import { amountText } from "./amounts.ts";

type Figure = number | null | undefined;

export function usageText(requestedCores: Figure, usedCores: Figure): string[] {
  return typeof requestedCores === "number" && typeof usedCores === "number"
    ? [`On average the pods requested ${amountText(requestedCores)} cores and used ${amountText(usedCores)}.`]
    : [];
}

export function peakText(factor: Figure): string[] {
  return typeof factor === "number"
    ? [`Within its maximum and quota, it can serve ${factor} × the history's peak load and stay at its target.`]
    : [];
}
