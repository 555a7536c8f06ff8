// A real kubelet with its own containerd. The nodes share the network namespace, and each has a mount namespace.
import assert from "node:assert/strict";
import { closeSync, mkdirSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { programPath } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import type { Program, Sandbox } from "../harness/processes.ts";
import { assertConfined } from "./confinement/confine.ts";
import { BUSYBOX, CNI_PLUGINS, RUNTIME_PATH } from "./programs.ts";
import { WORKLOAD_IMAGE } from "./scenarios/workloads.ts";

export const SERVICE_RANGE = "10.96.0.0/16";
/** That of the Service `kubernetes`. There is no kube-proxy, so the API server itself listens on it. */
export const API_ADDRESS = "10.96.0.1";

// Each node gets folders of its own. The kubelet wants shared mounts, and none propagates out of the new namespace.
const START_CONTAINERD = `
  for folder in /run /var/lib /var/log; do mount -t tmpfs tmpfs $folder; done
  mount --make-rshared /
  exec containerd "$0"`;

export interface NodeOptions {
  name: string;
  /** The third number of its own and its pods' addresses. */
  subnet: number;
  kubeconfig: string;
  /** Archives to import. */
  images: string[];
  logFolder: string;
}

export async function ip(sandbox: Sandbox, command: string) {
  const { code, stderr } = await sandbox.run(BUSYBOX, ["ip", ...command.split(" ")]);
  assert.equal(code, 0, `ip ${command}: ${stderr}`);
}

export async function startNode(sandbox: Sandbox, { name, subnet, kubeconfig, images, logFolder }: NodeOptions) {
  assertConfined();
  const address = `10.244.${subnet}.1`;
  const bridge = `cni${subnet}`;
  const env = { PATH: RUNTIME_PATH, TMPDIR: sandbox.dir };

  const folder = join(sandbox.dir, name);
  mkdirSync(join(folder, "cni"), { recursive: true });
  function write(file: string, text: string) {
    writeFileSync(join(folder, file), text);
    return join(folder, file);
  }
  function daemon(program: string, command: string, args: string[]) {
    const log = openSync(join(logFolder, `${name}-${program}.log`), "a");
    const started = sandbox.spawn(command, args, { env, stdio: ["ignore", log, log] });
    closeSync(log);
    return started;
  }

  await ip(sandbox, `link add ${bridge} type bridge`);
  // A bridge would otherwise take the address of one of its ports, and change it as pods come and go.
  await ip(sandbox, `link set ${bridge} address 02:00:00:00:00:0${subnet}`);
  await ip(sandbox, `address add ${address}/24 dev ${bridge}`);
  await ip(sandbox, `link set ${bridge} up`);
  write("cni/pods.conflist", JSON.stringify(podNetwork(bridge, `10.244.${subnet}.0/24`)));

  const containerdFlag = `--config=${write("containerd.toml", containerdConfig(join(folder, "cni")))}`;
  const containerd = daemon("containerd", "unshare", ["--mount", "sh", "-ec", START_CONTAINERD, containerdFlag]);
  const onNode = [`--target=${containerd.child.pid}`, "--mount"];
  async function ctr(...args: string[]) {
    const { code, stderr } = await sandbox.run("nsenter", [...onNode, "ctr", "--namespace=k8s.io", ...args], { env });
    assert.equal(code, 0, `ctr ${args.join(" ")}: ${stderr}`);
  }
  await eventually(() => ctr("--connect-timeout=1s", "version"));
  for (const archive of images) await ctr("images", "import", archive);

  // A kubelet ends the pods in its cgroup that it does not know, so each needs its own.
  const cgroupRoot = `/pods/${name}`;
  for (const hierarchy of readdirSync("/sys/fs/cgroup")) mkdirSync(join("/sys/fs/cgroup", hierarchy, cgroupRoot));
  const kubeletFlags = [
    `--config=${write("kubelet.json", JSON.stringify(kubeletConfig(address, cgroupRoot)))}`,
    `--kubeconfig=${kubeconfig}`,
    `--hostname-override=${name}`,
    `--node-ip=${address}`,
  ];
  let kubelet: Program;
  async function startKubelet() {
    kubelet = daemon("kubelet", "nsenter", [...onNode, programPath("kubelet"), ...kubeletFlags]);
  }
  await startKubelet();
  return { name, startKubelet, stopKubelet: () => kubelet.stop("SIGTERM") };
}

function podNetwork(bridge: string, subnet: string) {
  const routes = [{ dst: `${API_ADDRESS}/32` }, { dst: "10.244.0.0/16" }];
  const plugin = {
    type: "bridge",
    bridge,
    isGateway: true,
    ipMasq: false,
    ipam: { type: "host-local", subnet, routes },
  };
  return { cniVersion: "0.4.0", name: "pods", plugins: [plugin] };
}

function containerdConfig(cniFolder: string) {
  const snapshotters = ["aufs", "btrfs", "devmapper", "zfs"].map((name) => `io.containerd.snapshotter.v1.${name}`);
  return `
    version = 2
    disabled_plugins = ${JSON.stringify(["io.containerd.internal.v1.opt", ...snapshotters])}
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${WORKLOAD_IMAGE}"
    restrict_oom_score_adj = true
    disable_apparmor = true
    cni = { bin_dir = ${JSON.stringify(CNI_PLUGINS)}, conf_dir = ${JSON.stringify(cniFolder)} }
  `;
}

function kubeletConfig(address: string, cgroupRoot: string) {
  return {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    address,
    healthzPort: 0,
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
    cgroupDriver: "cgroupfs",
    cgroupRoot,
    volumePluginDir: "/var/lib/kubelet/volume-plugins",
    // It is to leave the kernel's settings alone, and to bear being refused the rest.
    protectKernelDefaults: true,
    oomScoreAdj: 0,
    featureGates: { KubeletInUserNamespace: true },
    failSwapOn: false,
    makeIPTablesUtilChains: false,
    hairpinMode: "none",
    // Nothing answers there. Without an address, each pod would get a Warning Event, which a finding would quote.
    clusterDNS: ["10.96.0.10"],
    resolvConf: "",
    // What else fills the machine must not evict a pod or remove an image.
    imageGCHighThresholdPercent: 100,
    evictionHard: { "memory.available": "0%", "nodefs.available": "1", "imagefs.available": "0%" },
  };
}
