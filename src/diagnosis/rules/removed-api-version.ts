import { fault, PASS, type Rule } from "./rule.ts";

const REMOVED_IN: Readonly<Record<string, string | undefined>> = {
  "autoscaling/v2beta1": "1.25",
  "autoscaling/v2beta2": "1.26",
};

export const removedApiVersion: Rule<{ apiVersion: string; fromHelm: boolean }> = {
  check({ snapshot: { written } }) {
    if (!written || !Object.hasOwn(REMOVED_IN, written.apiVersion)) return PASS;
    const { apiVersion, fromHelm } = written;
    return fault({ subject: { apiVersion, fromHelm }, numbers: {}, severity: fromHelm ? "info" : undefined });
  },

  describe({ apiVersion, fromHelm }) {
    const helm =
      "Without a cluster to ask, a chart may fall back on it: render with --api-versions autoscaling/v2 --api-versions autoscaling/v2/HorizontalPodAutoscaler. If it stays: ";
    const metrics = apiVersion.endsWith("beta1") ? ", and move each metric's value under target, with a type" : "";
    return {
      message: `Kubernetes no longer serves ${apiVersion}, since ${REMOVED_IN[apiVersion]}`,
      fix: `${fromHelm ? helm : ""}Set apiVersion to autoscaling/v2${metrics}.`,
      evidence: [],
    };
  },
};
