import assert from "node:assert/strict";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Api } from "./api.ts";
import { eventually } from "./eventually.ts";
import { freePort } from "./ports.ts";
import type { Program, Sandbox } from "./processes.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const KUBERNETES_VERSION = process.env.KUBERNETES_VERSION ?? "1.34.3";
export const KUBERNETES_MINOR = Number(KUBERNETES_VERSION.split(".")[1]);
export const programPath = (name: string) => join(ROOT, ".tools", `kubernetes-${KUBERNETES_VERSION}`, "bin", name);

/** The HPA controller's periods, in seconds. */
export interface Periods {
  sync: number;
  downscaleStabilization: number;
  cpuInitialization: number;
  initialReadinessDelay: number;
}

export interface ControlPlaneOptions {
  periods: Periods;
  /** Names of further users. They have no rights until a test binds a role. */
  users: string[];
  apiServerFlags: string[];
  controllerManagerFlags?: string[];
  /** The API server's, where any free one will not do. */
  port?: number;
  /** By default, the admission plugins that simulated nodes cannot satisfy. */
  disabledPlugins?: string[];
}

/** One program of the control plane. It comes back on the same port with the same data. */
class Component {
  private program?: Program;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly name: string,
    private readonly flags: string[],
    private readonly ready: () => Promise<unknown> = async () => {},
  ) {}

  get pid() {
    return this.program?.child.pid;
  }

  log() {
    return readFileSync(join(this.sandbox.dir, `${this.name}.log`), "utf8");
  }

  async start() {
    const log = openSync(join(this.sandbox.dir, `${this.name}.log`), "a");
    const env = { ...process.env, GOGC: "400" };
    const program = this.sandbox.spawn(programPath(this.name), this.flags, { stdio: ["ignore", log, log], env });
    closeSync(log);
    this.program = program;
    const ended = () => program.child.exitCode !== null || program.child.signalCode !== null;
    await Promise.race([eventually(() => (ended() ? undefined : this.ready())), program.exited]);
    assert(!ended(), `${this.name} ended at start:\n${this.log().slice(-2000)}`);
  }

  async stop(signal: NodeJS.Signals = "SIGKILL") {
    await this.program?.stop(signal);
  }
}

/** Starts etcd and the API server. The controllers and the scheduler are prepared, and left for the caller to start. */
export async function startControlPlane(sandbox: Sandbox, options: ControlPlaneOptions) {
  const { periods, users, apiServerFlags, controllerManagerFlags = [] } = options;
  const { port = await freePort(), disabledPlugins = ["ServiceAccount", "TaintNodesByCondition"] } = options;
  const file = (name: string) => join(sandbox.dir, name);
  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const server = `https://127.0.0.1:${port}`;

  const tokens = Object.fromEntries(["admin", ...users].map((user) => [user, randomUUID()]));
  const tokenLine = (user: string) => `${tokens[user]},${user},${user}${user === "admin" ? ",system:masters" : ""}\n`;
  writeFileSync(file("tokens.csv"), Object.keys(tokens).map(tokenLine).join(""));
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(file("service-account.key"), privateKey.export({ type: "sec1", format: "pem" }));

  // The API server writes a certificate for 127.0.0.1 at its first start. The simulators serve with it too.
  const caFile = file("apiserver.crt");
  const readCa = () => readFileSync(caFile, "utf8");

  function writeKubeconfig(user: object, { namespace = "default", url = server } = {}) {
    const path = file(`kubeconfig-${randomUUID().slice(0, 8)}`);
    const config = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "e2e",
      clusters: [{ name: "e2e", cluster: { server: url, "certificate-authority": caFile } }],
      users: [{ name: "e2e", user }],
      contexts: [{ name: "e2e", context: { cluster: "e2e", user: "e2e", namespace } }],
    };
    writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
    return path;
  }
  const kubeconfig = writeKubeconfig({ token: tokens.admin });

  const etcd = new Component(
    sandbox,
    "etcd",
    [
      `--data-dir=${file("etcd")}`,
      "--unsafe-no-fsync",
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
    ],
    async () => assert((await fetch(`${etcdUrl}/health`)).ok),
  );
  const apiServer = new Component(
    sandbox,
    "kube-apiserver",
    [
      `--etcd-servers=${etcdUrl}`,
      `--cert-dir=${sandbox.dir}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      `--secure-port=${port}`,
      "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=127.96.0.0/16",
      `--token-auth-file=${file("tokens.csv")}`,
      "--authorization-mode=RBAC",
      `--service-account-issuer=${server}`,
      `--service-account-key-file=${file("service-account.key")}`,
      `--service-account-signing-key-file=${file("service-account.key")}`,
      `--disable-admission-plugins=${disabledPlugins.join(",")}`,
      ...apiServerFlags,
    ],
    async () => {
      const probe = new Api(server, readCa(), tokens.admin!);
      await probe.get("/readyz").finally(() => probe.close());
    },
  );
  const clientFlags = [
    `--kubeconfig=${kubeconfig}`,
    "--secure-port=0",
    "--leader-elect=false",
    "--kube-api-qps=1000",
    "--kube-api-burst=2000",
  ];
  const controllerManager = new Component(sandbox, "kube-controller-manager", [
    ...clientFlags,
    // As in a real cluster, the HPA controller has its own identity, whose rights a test can take away.
    "--use-service-account-credentials",
    "--controllers=horizontalpodautoscaling,deployment,replicaset,statefulset,job,garbagecollector,namespace,resourcequota,clusterrole-aggregation",
    "--concurrent-horizontal-pod-autoscaler-syncs=20",
    `--horizontal-pod-autoscaler-sync-period=${periods.sync}s`,
    `--horizontal-pod-autoscaler-downscale-stabilization=${periods.downscaleStabilization}s`,
    `--horizontal-pod-autoscaler-cpu-initialization-period=${periods.cpuInitialization}s`,
    `--horizontal-pod-autoscaler-initial-readiness-delay=${periods.initialReadinessDelay}s`,
    ...controllerManagerFlags,
  ]);
  const scheduler = new Component(sandbox, "kube-scheduler", clientFlags);

  await etcd.start();
  await apiServer.start();
  const tls = { cert: readCa(), key: readFileSync(file("apiserver.key"), "utf8") };
  return { server, caFile, tls, tokens, kubeconfig, writeKubeconfig, etcd, apiServer, controllerManager, scheduler };
}
