// A new kind cluster with the real metrics-server, and the image as Docker builds it on its real base.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { Api } from "../harness/api.ts";
import { KUBERNETES_VERSION, programPath, ROOT } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { freePort } from "../harness/ports.ts";
import { Sandbox } from "../harness/processes.ts";
import { OPERATOR_IMAGE } from "../image/buildah.ts";
import { type Access, kubectl, kubectlFlags, type RealCluster, reserve, SPARE_NODES } from "../node/real-cluster.ts";

const METRICS_SERVER = "https://github.com/kubernetes-sigs/metrics-server/releases/download/v0.8.0/components.yaml";
const NAME = `hpa-health-${process.pid}`;

/** The first worker takes the ordinary pods. */
const CONFIG = {
  apiVersion: "kind.x-k8s.io/v1alpha4",
  kind: "Cluster",
  nodes: [{ role: "control-plane" }, ...Array.from({ length: 1 + SPARE_NODES }, () => ({ role: "worker" }))],
};

// The input ends when we do, however that comes about.
const DELETE_AT_THE_END = 'cat >/dev/null; kind delete cluster --name="$0" --kubeconfig="$1"';

export async function startKindCluster(): Promise<RealCluster> {
  const sandbox = new Sandbox();
  const access = { sandbox, kubeconfig: join(sandbox.dir, "kubeconfig") };
  async function run(program: string, args: string[], input?: string) {
    const { code, stderr } = await sandbox.run(program, args, { input });
    assert.equal(code, 0, `${program} ${args.join(" ")}: ${stderr}`);
  }
  for (const program of ["docker", "kind"]) {
    await run(program, ["version"]).catch((cause) => assert.fail(`Install and start ${program} first. ${cause}`));
  }

  await run("docker", ["build", `--tag=${OPERATOR_IMAGE}`, ROOT]);
  const deleter = spawn("sh", ["-c", DELETE_AT_THE_END, NAME, access.kubeconfig], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const flags = [`--name=${NAME}`, `--kubeconfig=${access.kubeconfig}`, `--image=kindest/node:v${KUBERNETES_VERSION}`];
  await run("kind", ["create", "cluster", ...flags, "--config=-"], JSON.stringify(CONFIG));
  await kubectl(access, "wait", "nodes", "--all", "--for=condition=Ready", "--timeout=5m");
  await run("kind", ["load", "docker-image", `--name=${NAME}`, OPERATOR_IMAGE]);

  const spareNodes = Array.from({ length: SPARE_NODES }, (_, index) => {
    const name = `${NAME}-worker${index + 2}`;
    const kubelet = (verb: string) => () => run("docker", ["exec", name, "systemctl", verb, "kubelet"]);
    return { name, stopKubelet: kubelet("stop"), startKubelet: kubelet("start") };
  });
  for (const node of spareNodes) await reserve(access, node);
  await installMetricsServer(access);

  const api = await connect(access);
  const output = mkdtempSync(join(tmpdir(), "hpa-health-kind-"));
  console.log(`The operator's log and the objects go to ${output}`);
  return {
    ...access,
    api,
    output,
    spareNodes,
    operatorUrl: () => forwardOperatorPort(access),
    async stop() {
      api.close();
      deleter.stdin.end();
      await once(deleter, "exit");
      await sandbox.close();
    },
  };
}

async function installMetricsServer(access: Access) {
  await kubectl(access, "apply", `--filename=${METRICS_SERVER}`);
  // The kubelets of kind sign their own serving certificates.
  const patch = [{ op: "add", path: "/spec/template/spec/containers/0/args/-", value: "--kubelet-insecure-tls" }];
  const deployment = ["--namespace=kube-system", "deployment/metrics-server"];
  await kubectl(access, "patch", ...deployment, "--type=json", `--patch=${JSON.stringify(patch)}`);
  await kubectl(access, "rollout", "status", ...deployment, "--timeout=3m");
  await kubectl(access, "wait", "apiservice/v1beta1.metrics.k8s.io", "--for=condition=Available", "--timeout=3m");
}

/** kind's administrator has a client certificate, and `Api` takes a token. */
async function connect(access: Access) {
  await kubectl(access, "--namespace=kube-system", "create", "serviceaccount", "e2e");
  const binding = ["--clusterrole=cluster-admin", "--serviceaccount=kube-system:e2e"];
  await kubectl(access, "create", "clusterrolebinding", "e2e", ...binding);
  const token = await kubectl(access, "--namespace=kube-system", "create", "token", "e2e", "--duration=2h");
  const [{ cluster }] = parse(readFileSync(access.kubeconfig, "utf8")).clusters;
  return new Api(cluster.server, Buffer.from(cluster["certificate-authority-data"], "base64").toString(), token.trim());
}

async function forwardOperatorPort(access: Access) {
  const port = await freePort();
  const forward = [
    "--namespace=hpa-health",
    "port-forward",
    "--address=127.0.0.1",
    "deployment/hpa-health",
    `${port}:8080`,
  ];
  access.sandbox.spawn(programPath("kubectl"), [...kubectlFlags(access), ...forward], { stdio: "ignore" });
  const url = `http://127.0.0.1:${port}`;
  await eventually(async () => (await fetch(`${url}/readyz`)).text());
  return url;
}
