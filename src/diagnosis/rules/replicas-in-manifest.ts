import { named } from "../../common/phrases.ts";
import { fault, PASS, type Rule } from "./rule.ts";

export const replicasInManifest: Rule<{ target: string; replicas: number }> = {
  check({ snapshot: { written }, target }) {
    if (!target || !written?.targetSetsReplicas) return PASS;
    return fault({
      subject: { target: named(target), replicas: target.asked },
      numbers: {},
      edit: { field: "replicas" },
    });
  },

  describe: ({ target, replicas }) => ({
    message: `${target} sets spec.replicas, so each apply resets the count to ${replicas}`,
    fix: `Remove spec.replicas from ${target}. Take care: on a workload that is already applied, that can drop it to one pod. First take the field out of the last-applied annotation, with kubectl apply edit-last-applied.`,
    evidence: [],
  }),
};
