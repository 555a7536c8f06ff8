// What a test needs of a cluster whose kubelets are real, be it the confined one or kind's.
import assert from "node:assert/strict";
import { join } from "node:path";
import { type Api, pathOf } from "../harness/api.ts";
import { programPath, ROOT } from "../harness/control-plane.ts";
import type { Sandbox } from "../harness/processes.ts";

export interface RealNode {
  name: string;
  /** Its containers keep running. */
  stopKubelet(): Promise<unknown>;
  startKubelet(): Promise<unknown>;
}

export interface RealCluster {
  sandbox: Sandbox;
  api: Api;
  /** The administrator's. */
  kubeconfig: string;
  /** Where a test leaves what would explain its failure. */
  output: string;
  /** Each is for one scenario, which may stop its kubelet. Only pods that tolerate `SPARE_TAINT` run there. */
  spareNodes: RealNode[];
  /** Where this process reaches the operator's port, once it is installed. */
  operatorUrl(): Promise<string>;
  stop(): Promise<void>;
}

export const SPARE_NODES = 2;
export const SPARE_TAINT = { key: "e2e.hpahealth.dev/spare", effect: "NoSchedule" };

export type Access = Pick<RealCluster, "sandbox" | "kubeconfig">;

export const kubectlFlags = ({ sandbox, kubeconfig }: Access) => [
  `--kubeconfig=${kubeconfig}`,
  `--cache-dir=${join(sandbox.dir, "kubectl-cache")}`,
];

/** Runs kubectl as the administrator and returns its output. It throws when kubectl fails. */
export async function kubectl(access: Access, ...args: string[]) {
  const { code, stdout, stderr } = await access.sandbox.run(programPath("kubectl"), [...kubectlFlags(access), ...args]);
  assert.equal(code, 0, `kubectl ${args.join(" ")}: ${stderr}`);
  return stdout;
}

export const reserve = (access: Access, { name }: RealNode) =>
  kubectl(access, "taint", "node", name, `${SPARE_TAINT.key}:${SPARE_TAINT.effect}`);

/** Applies the shipped manifests as they are, and waits until the operator's pod is Ready. */
export async function installOperator(cluster: RealCluster) {
  await kubectl(cluster, "apply", "--kustomize", join(ROOT, "config/default"));
  await kubectl(cluster, "--namespace=hpa-health", "rollout", "status", "deployment/hpa-health", "--timeout=3m");
}

export const operatorPod = async (api: Api) =>
  (await api.list(`${pathOf("Pod", "hpa-health")}?labelSelector=app.kubernetes.io/name=hpa-health`))[0]!;
