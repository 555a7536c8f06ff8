// Stages the core scenarios on a local control plane, and shows what Kubernetes says beside what hpa-health says.
import { once } from "node:events";
import { programPath } from "./harness/control-plane.ts";
import { ADAPTER_DOWN, NO_ADAPTER } from "./scenarios/adapters.ts";
import { CORE, startScenarioCluster } from "./scenarios/index.ts";
import { wavesOf } from "./scenarios/scenario.ts";
import { Stage } from "./scenarios/stage.ts";
import { reviewFleet, tuneOne } from "./tuning/demo.ts";

const EXPLAINED = "sidecar-without-request";

const progress = (text: string) => console.error(text);
const show = (command: string, output: string) => console.log(`\n$ ${command}\n${output.trimEnd()}`);

progress("Starting etcd, kube-apiserver, kube-controller-manager and kube-scheduler...");
const cluster = await startScenarioCluster({ metricsApis: ["resource", "external"] });
try {
  const operator = await cluster.startOperator(["--leader-elect"]);
  const scenarios = [...CORE, NO_ADAPTER, ADAPTER_DOWN];
  progress(`Staging ${scenarios.length} autoscalers; only the kubelets and the metrics APIs are simulated...`);
  for (const wave of wavesOf(scenarios)) {
    const stages = wave.map((scenario) => new Stage(cluster, scenario));
    await Promise.all(stages.map((stage) => stage.play().then(() => stage.settles())));
  }

  for (const kind of ["hpa", "hpahealth"]) show(`kubectl get ${kind} -A`, await cluster.kubectl(["get", kind, "-A"]));
  const explain = ["explain", "web", "-n", EXPLAINED];
  const { stdout, stderr } = await cluster.hpaHealth(explain);
  if (!stdout) throw new Error(`explain failed: ${stderr}`);
  show(`hpa-health ${explain.join(" ")}`, stdout);

  progress("\nTuning one HPA, and reviewing a small fleet in a real Prometheus; their loads are generated...");
  const [one, fleet] = await Promise.all([tuneOne(cluster.sandbox), reviewFleet(cluster)]);
  show(`hpa-health ${one.args}`, one.output);
  console.log(`\nThe same as a report: ${one.report}`);
  show(`hpa-health ${fleet.args}`, fleet.output);
  show("kubectl get hpareview", await cluster.kubectl(["get", "hpareview"]));

  if (process.stdin.isTTY && process.stdout.isTTY) {
    console.log(`
The cluster and Prometheus stay up until you press Ctrl-C. In another terminal:

  export KUBECONFIG=${cluster.kubeconfig}
  ${programPath("kubectl")} describe hpahealth web -n ${EXPLAINED}
  node dist/hpa-health.mjs check -A
  node dist/hpa-health.mjs ${fleet.args} -o html > .demo/fleet.html
  curl ${operator.url}/metrics`);
    await once(process, "SIGINT");
  }
} finally {
  await cluster.stop();
}
