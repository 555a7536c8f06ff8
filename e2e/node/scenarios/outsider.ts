import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { kubectl, type RealCluster } from "../real-cluster.ts";

const NAME = "outsider";
/** Neither hpahealth.dev nor the group of the Lease is among them. */
const GROUPS = ["", "apps", "autoscaling", "metrics.k8s.io", "apiregistration.k8s.io"];

/** A kubeconfig with which `check` can read the cluster, but nothing that the operator has found out. */
export async function outsiderKubeconfig(cluster: RealCluster) {
  await cluster.api.create({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    metadata: { name: NAME },
    rules: [{ apiGroups: GROUPS, resources: ["*"], verbs: ["get", "list"] }],
  });
  await kubectl(cluster, "create", "clusterrolebinding", NAME, `--clusterrole=${NAME}`, `--user=${NAME}`);

  const config = parse(readFileSync(cluster.kubeconfig, "utf8"));
  config.users[0].user.as = NAME;
  const file = join(cluster.sandbox.dir, `kubeconfig-${NAME}`);
  writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
  return file;
}
