// Builds the Dockerfile as it stands, on a stand-in for its base image, and runs the result as its pod would.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFailed } from "vitest";
import { VERSION } from "../../test/deploy/render.ts";
import { type KubeObject, pathOf } from "../harness/api.ts";
import { type Cluster, startCluster } from "../harness/cluster.ts";
import { Operator } from "../harness/operator.ts";
import { CORE } from "../scenarios/core.ts";
import { stage } from "../scenarios/stage.ts";
import { Buildah } from "./buildah.ts";

let cluster: Cluster;
let buildah: Buildah;
let container: string;
let config: KubeObject;

/** The files and variables that a kubelet gives a pod. */
async function serviceAccount() {
  const folder = join(cluster.sandbox.dir, "serviceaccount");
  mkdirSync(folder, { mode: 0o755 });
  const files = { token: await cluster.serviceAccountToken(), "ca.crt": cluster.tls.cert, namespace: "hpa-health" };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o644 });
  const { hostname, port } = new URL(cluster.server);
  return [
    `--volume=${folder}:/var/run/secrets/kubernetes.io/serviceaccount:ro`,
    `--env=KUBERNETES_SERVICE_HOST=${hostname}`,
    `--env=KUBERNETES_SERVICE_PORT=${port}`,
  ];
}

function lastDescendant(pid: number): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  const child = Number.parseInt(threads.map((id) => readFileSync(`/proc/${pid}/task/${id}/children`, "utf8")).join(""));
  return child ? lastDescendant(child) : pid;
}

const inImage = (...command: string[]) => buildah.run("run", container, "--", ...command);

beforeAll(async () => {
  cluster = await startCluster({ audit: true });
  buildah = new Buildah(cluster.sandbox);
  const image = await buildah.buildDockerfile();
  container = await buildah.run("from", ...buildah.ulimits, "--pull=never", image);
  ({ config } = JSON.parse(await buildah.run("inspect", "--type=image", image)).OCIv1);
});
afterAll(() => cluster?.stop());

it("holds the bundle with its notices, and none of what built it", async () => {
  const listing = await inImage("/bin/sh", "-c", "echo /app/* /build*");
  expect(listing).toBe("/app/THIRD-PARTY-NOTICES.txt /app/hpa-health.cdx.json /app/hpa-health.mjs /build*");
  expect(await inImage(...config.Entrypoint, "--version")).toBe(VERSION);
});

it("runs as the user that the Deployment asks for, who cannot change the program", async () => {
  const { securityContext } = (await cluster.api.get(pathOf("Deployment", "hpa-health", "hpa-health"))).spec.template
    .spec;
  const ids = await inImage("node", "--print", "`${process.getuid()}:${process.getgid()}`");
  expect(ids).toBe(`${securityContext.runAsUser}:${securityContext.runAsGroup}`);
  await expect(inImage("/bin/sh", "-c", "echo >>/app/hpa-health.mjs")).rejects.toThrow(/Permission denied/);
});

it("diagnoses with in-cluster credentials and the shipped RBAC, and hands its Lease back when it is stopped", async () => {
  const [{ args }] = (await cluster.api.get(pathOf("Deployment", "hpa-health", "hpa-health"))).spec.template.spec
    .containers;
  const command = [...config.Entrypoint, ...args, ...cluster.settingsFlags, "--listen=127.0.0.1:0"];
  const operator = new Operator(buildah.spawn("run", ...(await serviceAccount()), container, "--", ...command));
  await operator.ready();
  // A kubelet signals the container's process, which is the last in buildah's line of children.
  const pid = lastDescendant(operator.pid);
  // Ending buildah would leave it running.
  onTestFailed(() => {
    if (existsSync(`/proc/${pid}`)) process.kill(pid, "SIGKILL");
  });
  const blind = await stage(
    cluster,
    CORE.find(({ name }) => name === "sidecar-without-request")!,
  );
  await blind.settles();
  await blind.scenario.fix!(blind);
  await blind.recovers();

  expect((await operator.scrape()).value("hpa_health_build_info", { version: VERSION })).toBe(1);
  expect(operator.logs().filter(({ level }) => level !== "info")).toEqual([]);
  const answers = cluster.operatorRequests().map(({ responseStatus }) => responseStatus?.code);
  expect(answers).toContain(200);
  expect(answers).not.toContain(403);

  process.kill(pid, "SIGTERM");
  expect(await operator.exited).toEqual({ code: 0, signal: null });
  expect((await cluster.api.get(pathOf("Lease", "hpa-health", "hpa-health"))).spec.holderIdentity).toBe("");
});
