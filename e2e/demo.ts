// Stages the core scenarios on a local control plane, and shows what Kubernetes says beside what hpa-health says.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { EXAMPLE } from "../test/tuning/example.ts";
import { programPath, ROOT } from "./harness/control-plane.ts";
import { BUNDLE } from "./harness/operator.ts";
import { ADAPTER_DOWN, NO_ADAPTER } from "./scenarios/adapters.ts";
import { CORE, startScenarioCluster } from "./scenarios/index.ts";
import { Stage } from "./scenarios/stage.ts";

const EXPLAINED = "sidecar-without-request";

const progress = (text: string) => console.error(text);
const show = (command: string, output: string) => console.log(`\n$ ${command}\n${output.trimEnd()}`);

progress("Starting etcd, kube-apiserver, kube-controller-manager and kube-scheduler...");
const cluster = await startScenarioCluster({ metricsApis: ["resource", "external"] });
try {
  const operator = await cluster.startOperator(["--leader-elect"]);
  const stages = [...CORE, NO_ADAPTER, ADAPTER_DOWN].map((scenario) => new Stage(cluster, scenario));
  progress(`Staging ${stages.length} autoscalers; only the kubelets and the metrics APIs are simulated...`);
  await Promise.all(stages.map((stage) => stage.play().then(() => stage.settles())));

  for (const kind of ["hpa", "hpahealth"]) show(`kubectl get ${kind} -A`, await cluster.kubectl(["get", kind, "-A"]));
  const explain = ["explain", "web", "-n", EXPLAINED];
  const { stdout, stderr } = await cluster.hpaHealth(explain);
  if (!stdout) throw new Error(`explain failed: ${stderr}`);
  show(`hpa-health ${explain.join(" ")}`, stdout);

  progress("\nTuning an HPA on two weeks of a generated load...");
  const folder = join(ROOT, ".demo");
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(EXAMPLE)) writeFileSync(join(folder, name), text);
  const tune = [
    "tune",
    "web",
    "-f",
    relative(".", join(folder, "web.yaml")),
    "--load",
    relative(".", join(folder, "cores.csv")),
  ];
  const [text, html] = await Promise.all(
    [[], ["-o=html"]].map((format) => cluster.sandbox.run(process.execPath, [BUNDLE, ...tune, ...format])),
  );
  if (html!.code !== 0) throw new Error(`tune failed: ${html!.stderr}`);
  show(`hpa-health ${tune.join(" ")}`, text!.stdout);
  writeFileSync(join(folder, "report.html"), html!.stdout);
  console.log(`\nThe same as a report: ${join(folder, "report.html")}`);

  if (process.stdin.isTTY && process.stdout.isTTY) {
    console.log(`
The cluster stays up until you press Ctrl-C. In another terminal:

  export KUBECONFIG=${cluster.kubeconfig}
  ${programPath("kubectl")} describe hpahealth web -n ${EXPLAINED}
  node dist/hpa-health.mjs check -A
  curl ${operator.url}/metrics`);
    await once(process, "SIGINT");
  }
} finally {
  await cluster.stop();
}
