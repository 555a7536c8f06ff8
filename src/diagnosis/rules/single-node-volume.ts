import { named } from "../../common/phrases.ts";
import { fault, PASS, type Rule } from "./rule.ts";

const SINGLE_MODES = ["ReadWriteOnce", "ReadWriteOncePod"];

export const singleNodeVolume: Rule<{ claim: string; onePod: boolean }> = {
  check({ snapshot: { companions = [] }, hpa }) {
    for (const claim of companions) {
      if (claim.kind !== "PersistentVolumeClaim" || hpa.max < 2) continue;
      const { accessModes } = claim;
      if (accessModes.length === 0 || !accessModes.every((mode) => SINGLE_MODES.includes(mode))) continue;
      return fault({ subject: { claim: named(claim), onePod: !accessModes.includes("ReadWriteOnce") }, numbers: {} });
    }
    return PASS;
  },

  describe: ({ claim, onePod }) => ({
    message: `the replicas share ${claim}, which only one ${onePod ? "pod can mount, so no second one starts" : "node can mount, so those on other nodes never start"}`,
    fix: "Use a ReadWriteMany volume, or give each pod its own: an ephemeral volume, or a StatefulSet's volumeClaimTemplates.",
    evidence: [],
  }),
};
