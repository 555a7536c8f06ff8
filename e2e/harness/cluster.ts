import assert from "node:assert/strict";
import { join } from "node:path";
import { Api, pathOf, type KubeObject } from "./api.ts";
import { auditFlags, operatorRequests } from "./audit.ts";
import { programPath, ROOT, startControlPlane, type Periods } from "./control-plane.ts";
import { eventually } from "./eventually.ts";
import { startInjector } from "./injector.ts";
import { Kubelet } from "./kubelet.ts";
import { MetricsApis, type MetricsApi } from "./metrics-apis.ts";
import type { Sampling } from "./metrics-server.ts";
import { BUNDLE, Operator } from "./operator.ts";
import { paceOf } from "./pace.ts";
import { Sandbox } from "./processes.ts";
import { Recorder } from "./recorder.ts";

export interface ClusterOptions {
  periods?: Partial<Periods>;
  /** What the operator and the CLI get as `--grace-period`. */
  graceSeconds?: number;
  /** Whether to apply config/default: the CRD, the ServiceAccount and its rights. */
  install?: boolean;
  /** Whether to start the controller manager and the scheduler. */
  controllers?: boolean;
  /** The metrics APIs that get an APIService. */
  metricsApis?: MetricsApi[];
  /** How samples trail the load: `aligned` by default. */
  sampling?: Sampling;
  /** Further CRDs. The controllers take 30 seconds to notice one that comes after their start. */
  crds?: KubeObject[];
  /** Names of further users, whose tokens are in `tokens`. */
  users?: string[];
  apiServerFlags?: string[];
  controllerManagerFlags?: string[];
  /** Whether to keep the audit log that `operatorRequests` reads. */
  audit?: boolean;
}

export interface OperatorOptions {
  /** By default, one with a token of the shipped ServiceAccount. */
  kubeconfig?: string;
  /** Whether to wait for `/readyz`. */
  ready?: boolean;
  env?: NodeJS.ProcessEnv;
  /** By default, the one built from this checkout. */
  bundle?: string;
}

const PERIODS: Periods = { sync: 2, downscaleStabilization: 300, cpuInitialization: 300, initialReadinessDelay: 30 };

export type Cluster = Awaited<ReturnType<typeof assemble>>;

/** A real control plane on loopback. Only the kubelets and the metrics APIs are simulated. */
export async function startCluster(options: ClusterOptions = {}): Promise<Cluster> {
  const sandbox = new Sandbox();
  const closers: (() => void)[] = [];
  const stop = async () => {
    for (const close of closers) close();
    await sandbox.close();
  };
  try {
    return await assemble(options, sandbox, closers, stop);
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(options: ClusterOptions, sandbox: Sandbox, closers: (() => void)[], stop: () => Promise<void>) {
  const { install = true, controllers = true, crds = [], users = [], graceSeconds = 10 } = options;
  const { metricsApis = ["resource", "custom", "external"] } = options;
  const periods = { ...PERIODS, ...options.periods };
  const apiServerFlags = [...(options.audit ? auditFlags(sandbox.dir) : []), ...(options.apiServerFlags ?? [])];
  const { controllerManagerFlags } = options;
  const plane = await startControlPlane(sandbox, { periods, users, apiServerFlags, controllerManagerFlags });
  const api = new Api(plane.server, plane.tls.cert, plane.tokens.admin!);
  const pace = paceOf(periods.sync);
  const kubelet = new Kubelet(api, pace);
  const metrics = new MetricsApis(api, kubelet, pace, options.sampling ?? "aligned");
  closers.push(
    () => kubelet.stop(),
    () => metrics.stop(),
    () => api.close(),
  );

  /** Runs kubectl as the administrator and returns its output. It throws when kubectl fails. */
  async function kubectl(args: string[], input?: string) {
    const flags = [`--kubeconfig=${plane.kubeconfig}`, `--cache-dir=${join(sandbox.dir, "kubectl-cache")}`];
    const { code, stdout, stderr } = await sandbox.run(programPath("kubectl"), [...flags, ...args], { input });
    assert.equal(code, 0, `kubectl ${args.join(" ")}: ${stderr}`);
    return stdout;
  }

  function helm(args: string[], kubeconfig = plane.kubeconfig) {
    const env = { ...process.env, HOME: join(sandbox.dir, "helm") };
    return sandbox.run(join(ROOT, ".tools/test/bin/helm"), [...args, `--kubeconfig=${kubeconfig}`], { env });
  }

  async function serviceAccountToken(namespace = "hpa-health", name = "hpa-health"): Promise<string> {
    const request = { spec: { expirationSeconds: 24 * 3600 } };
    return (await api.send("POST", `${pathOf("ServiceAccount", namespace, name)}/token`, request)).status.token;
  }

  /** The flags that tell hpa-health how this cluster's controller is set. */
  const settingsFlags = [
    `--grace-period=${graceSeconds}s`,
    `--sync-period=${periods.sync}s`,
    `--downscale-stabilization=${periods.downscaleStabilization}s`,
    `--cpu-initialization-period=${periods.cpuInitialization}s`,
    `--initial-readiness-delay=${periods.initialReadinessDelay}s`,
  ];

  /** Starts the built operator. A flag in `args` overrides the same one among the defaults. */
  async function startOperator(
    args: string[] = [],
    { kubeconfig, ready = true, env, bundle = BUNDLE }: OperatorOptions = {},
  ) {
    kubeconfig ??= plane.writeKubeconfig({ token: await serviceAccountToken() }, { namespace: "hpa-health" });
    const defaults = [`--kubeconfig=${kubeconfig}`, "--listen=127.0.0.1:0", "--clear-after=4s", "--number-interval=2s"];
    const command = [bundle, "run", ...defaults, ...settingsFlags, ...args];
    const operator = new Operator(sandbox.spawn(process.execPath, command, { env }));
    if (ready) await operator.ready();
    return operator;
  }

  /** Runs a one-off command of the built program, such as `check`, with this cluster's settings. */
  async function hpaHealth([command, ...args]: string[], { kubeconfig = plane.kubeconfig, input = "" } = {}) {
    const all = [BUNDLE, command!, `--kubeconfig=${kubeconfig}`, ...settingsFlags, ...args];
    const result = await sandbox.run(process.execPath, all, { input });
    // Whether it reports its progress depends on how busy this machine is.
    return { ...result, stderr: result.stderr.replace(/^Reading \S+: \d+ answers? so far\n/gm, "") };
  }

  async function installCrd(crd: KubeObject) {
    await api.apply(crd);
    await eventually(() => api.get(`/apis/${crd.spec.group}/${crd.spec.versions[0].name}/${crd.spec.names.plural}`));
  }

  await kubelet.start();
  await metrics.start(plane.tls);
  const injector = await startInjector(api, plane.tls);
  closers.push(() => injector.close());
  if (install) {
    await kubectl(["apply", "-k", join(ROOT, "config", "default")]);
    await eventually(() => api.get(pathOf("HpaHealth")));
  }
  await Promise.all([...crds.map(installCrd), ...metricsApis.map((name) => metrics.register(name))]);
  if (controllers) await Promise.all([plane.controllerManager.start(), plane.scheduler.start()]);

  return {
    ...plane,
    sandbox,
    periods,
    pace,
    graceSeconds,
    settingsFlags,
    api,
    kubelet,
    metrics,
    /** Every version of every HpaHealth. */
    healths: new Recorder(api, "HpaHealth"),
    operatorRequests: () => operatorRequests(sandbox.dir),
    kubectl,
    helm,
    serviceAccountToken,
    startOperator,
    hpaHealth,
    stop,
  };
}
