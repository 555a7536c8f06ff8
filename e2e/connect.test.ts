// Holds us against kubectl on a table of kubeconfigs: where it connects we do, and where it refuses we do.
import { randomUUID } from "node:crypto";
import fs, { readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { dump } from "js-yaml";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { KubeClient } from "../src/kube/client.ts";
import { inCluster } from "../src/kube/kubeconfig.ts";
import { libraryConnects } from "./connect/library.ts";
import { makeCertificates, PROXIED_NAME, Servers } from "./connect/servers.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { programPath } from "./harness/control-plane.ts";
import { BUNDLE } from "./harness/operator.ts";
import { freePort } from "./harness/ports.ts";

let cluster: Cluster;
let servers: Servers;
let certificates: Awaited<ReturnType<typeof makeCertificates>>;
let front: number;

const jwt = (secondsLeft: number) =>
  ["{}", JSON.stringify({ exp: Math.floor(Date.now() / 1000) + secondsLeft }), "s"]
    .map((part) => Buffer.from(part).toString("base64url"))
    .join(".");
const [VALID, EXPIRED] = [jwt(3600), jwt(-3600)];

beforeAll(async () => {
  cluster = await startCluster({ controllers: false, metricsApis: [] });
  certificates = await makeCertificates(cluster);
  servers = new Servers(cluster, certificates.chain);
  front = await servers.front([VALID]);
  await cluster.kubectl(["create", "clusterrolebinding", "readers", "--clusterrole=cluster-admin", "--group=readers"]);
});
afterAll(async () => {
  servers?.close();
  await cluster?.stop();
});

interface Row {
  cluster?: object;
  user?: object;
  env?: NodeJS.ProcessEnv;
  save?: (yaml: string) => string | Buffer;
}

const trusting = (name: keyof typeof certificates) => ({ "certificate-authority-data": btoa(certificates[name].cert) });
const byName = () => ({ server: `https://${PROXIED_NAME}:${front}` });

/** A plugin of our own, which prints the administrator's token if `condition` holds of its `info`. */
function plugin(condition = "true", fields = {}) {
  const script = `
    const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
    require("fs").readFileSync(0);
    console.error("Enter the code WXYZ");
    if (!(${condition})) process.exit(3);
    console.log(JSON.stringify({ apiVersion: info.apiVersion, kind: info.kind, status: { token: process.env.TOKEN } }));`;
  const env = [{ name: "TOKEN", value: cluster.tokens.admin }];
  const apiVersion = "client.authentication.k8s.io/v1";
  return {
    exec: {
      apiVersion,
      command: process.execPath,
      args: ["-e", script],
      env,
      interactiveMode: "IfAvailable",
      ...fields,
    },
  };
}

async function oidc(idToken: string, refreshToken = "refresh-0") {
  const config = {
    "idp-issuer-url": await servers.identityProvider(VALID),
    "idp-certificate-authority-data": btoa(certificates.root.cert),
    "client-id": "e2e",
    "id-token": idToken,
    "refresh-token": refreshToken,
  };
  return { user: { "auth-provider": { name: "oidc", config } } };
}

function kubeconfigOf({ user = { token: cluster.tokens.admin }, save = String, ...row }: Row) {
  const path = join(cluster.sandbox.dir, randomUUID());
  const config = {
    "current-context": "e2e",
    clusters: [{ name: "e2e", cluster: { server: `https://127.0.0.1:${front}`, ...trusting("root"), ...row.cluster } }],
    users: [{ name: "e2e", user }],
    contexts: ["e2e", "other"].map((name) => ({ name, context: { cluster: "e2e", user: "e2e" } })),
  };
  writeFileSync(path, save(dump(config, { skipInvalid: true, lineWidth: -1 })));
  return path;
}

function run(program: "kubectl" | "hpa-health", kubeconfig: string, env = {}, ...flags: string[]) {
  const [command, ...args] =
    program === "kubectl"
      ? [programPath("kubectl"), "get", "--raw=/apis/autoscaling/v2/horizontalpodautoscalers"]
      : [process.execPath, BUNDLE, "check", "-A"];
  return cluster.sandbox.run(command!, [...args, ...flags, `--kubeconfig=${kubeconfig}`], {
    env: { HOME: cluster.sandbox.dir, ...env },
  });
}

const BOTH_CONTEXTS = ["--context=e2e", "--context=other"];

function fileWith(content: string) {
  const path = join(cluster.sandbox.dir, randomUUID());
  writeFileSync(path, content);
  return path;
}

const throughProxy =
  (kind: "http" | "https" | "socks5", address = byName) =>
  async () => ({
    cluster: { ...address(), "proxy-url": (await servers.proxy(kind)).url },
  });

const CONNECTS: Record<string, () => Row | Promise<Row>> = {
  "a root": () => ({}),
  "an intermediate as the authority": () => ({ cluster: trusting("intermediate") }),
  "a pinned leaf": () => ({ cluster: trusting("leaf") }),
  "no verification": () => ({ cluster: { "certificate-authority-data": undefined, "insecure-skip-tls-verify": true } }),
  "tls-server-name": () => ({ cluster: { server: `https://localhost:${front}`, "tls-server-name": PROXIED_NAME } }),

  "an http proxy": throughProxy("http"),
  "an https proxy of the same authority": throughProxy("https"),
  "a socks5 proxy": throughProxy("socks5"),
  "a socks5 proxy to an address": throughProxy("socks5", () => ({ server: `https://127.0.0.1:${front}` })),
  HTTPS_PROXY: async () => ({
    cluster: byName(),
    env: { HTTPS_PROXY: (await servers.proxy("http")).url, NO_PROXY: "10.0.0.0/8" },
  }),
  "https_proxy without a scheme": async () => ({
    cluster: byName(),
    env: { https_proxy: (await servers.proxy("http")).url.slice(7) },
  }),
  "a dead HTTPS_PROXY, which loopback does without": async () => ({
    env: { HTTPS_PROXY: `http://127.0.0.1:${await freePort()}` },
  }),
  "a plugin that reads its input to the end": () => ({ user: plugin("info.spec.interactive === false") }),
  "a plugin that needs the cluster": () => ({
    cluster: { extensions: [{ name: "client.authentication.k8s.io/exec", extension: { audience: "shop" } }] },
    user: plugin(
      `info.spec.cluster.server.endsWith(":${front}") && info.spec.cluster["certificate-authority-data"] && info.spec.cluster.config.audience === "shop"`,
      { provideClusterInfo: true },
    ),
  }),
  "a token file": () => ({ user: { tokenFile: fileWith(`${cluster.tokens.admin}\n`) } }),
  "a client certificate": async () => ({
    cluster: { server: `https://127.0.0.1:${await servers.front([], certificates.stranger.cert)}` },
    user: {
      "client-certificate": fileWith(certificates.stranger.cert),
      "client-key-data": btoa(certificates.stranger.key),
    },
  }),
  "a token beside a plugin that fails": () => ({ user: { ...plugin("false"), token: cluster.tokens.admin } }),
  "as-groups, as-uid and as-user-extra": () => ({
    cluster: { server: cluster.server, "certificate-authority-data": btoa(cluster.tls.cert) },
    user: {
      token: cluster.tokens.admin,
      as: "ada",
      "as-groups": ["others", "readers"],
      "as-uid": "7",
      "as-user-extra": { "example.com/team": ["shop"] },
    },
  }),
  "a valid oidc token": () => oidc(VALID, "unused"),
  "an expired oidc token": () => oidc(EXPIRED),
  "CR line ends": () => ({ save: (yaml) => yaml.replaceAll("\n", "\r") }),
  "UTF-16": () => ({ save: (yaml) => Buffer.from(`\uFEFF${yaml}`, "utf16le") }),
};

const REFUSES: Record<string, [() => Row | Promise<Row>, RegExp]> = {
  "another authority": [() => ({ cluster: trusting("stranger") }), /certificate authority/],
  "a name that the certificate lacks": [() => ({ cluster: { server: `https://localhost:${front}` } }), /localhost/],
  "such an address behind a proxy": [
    throughProxy("socks5", () => ({ server: `https://127.0.0.9:${front}` })),
    /127\.0\.0\.9/,
  ],
  "a plugin that fails": [() => ({ user: plugin("false") }), /Enter the code WXYZ\n.*exit code 3/],
  "a plugin that must have a terminal": [
    () => ({ user: plugin("true", { interactiveMode: "Always" }) }),
    /not a terminal/,
  ],
  "a plugin that is not installed": [
    () => ({ user: plugin("true", { command: "./absent", installHint: "Ask your team" }) }),
    /not found\. Ask your team/,
  ],
  "a client key that is missing": [
    () => ({ user: { "client-certificate-data": btoa(certificates.stranger.cert), "client-key": "absent.key" } }),
    /absent\.key \(no such file\)/,
  ],
  "a user without the group": [() => ({ user: { token: cluster.tokens.admin, as: "ada" } }), /User "ada" cannot list/],
  "groups without a user": [
    () => ({ user: { token: cluster.tokens.admin, "as-groups": ["readers"] } }),
    /without a user/,
  ],
  "a refresh token that is spent": [() => oidc(EXPIRED, "spent"), /expired.*log in again/],
};

describe("a kubeconfig", () => {
  it.for(Object.entries(CONNECTS))("with %s connects both", async ([, make]) => {
    for (const program of ["kubectl", "hpa-health"] as const) {
      const row = await make();
      const { code, stderr } = await run(program, kubeconfigOf(row), row.env);
      expect(code, `${program}: ${stderr}`).toBe(0);
    }
  });

  it.for(Object.entries(REFUSES))("with %s connects neither, and we say why", async ([, [make, cause]]) => {
    const kubeconfig = kubeconfigOf(await make());
    expect((await run("kubectl", kubeconfig)).code).toBe(1);
    expect(await run("hpa-health", kubeconfig)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  });

  it("has its plugin's prompt shown once, however many contexts have that user", async () => {
    const result = await run("hpa-health", kubeconfigOf({ user: plugin() }), {}, ...BOTH_CONTEXTS);
    expect(result).toMatchObject({ code: 0, stderr: "Enter the code WXYZ\n" });
  });

  it.for(["a token", "a password", "a plugin"] as const)("with %s gives none of it to plain HTTP", async (kind) => {
    const user = { "a token": { token: "t" }, "a password": { username: "u", password: "p" }, "a plugin": plugin() }[
      kind
    ];
    for (const program of ["kubectl", "hpa-health"] as const) {
      const { url, seen } = await servers.plainHttp();
      const { stderr } = await run(program, kubeconfigOf({ cluster: { server: url }, user: { ...user, as: "ada" } }));
      expect(seen[0]).toMatchObject({ "impersonate-user": "ada" });
      expect(seen.filter(({ authorization }) => authorization)).toEqual([]);
      expect(stderr).not.toContain("WXYZ");
      expect(stderr).toContain(program === "kubectl" ? "must be logged in" : "none are sent over plain HTTP");
    }
  });

  // Each of these is why a part of src/kube is our own. When a newer library passes one, that part can go.
  it("that kubectl takes is sometimes beyond the client library alone", async () => {
    const beyond: string[] = [];
    for (const [name, make] of Object.entries(CONNECTS)) {
      const row = await make();
      for (const [variable, value] of Object.entries(row.env ?? {})) vi.stubEnv(variable, value);
      if (!(await libraryConnects(kubeconfigOf(row)))) beyond.push(name);
      vi.unstubAllEnvs();
    }
    expect(beyond).toEqual([
      "an intermediate as the authority",
      "a pinned leaf",
      "an https proxy of the same authority",
      "a socks5 proxy",
      "HTTPS_PROXY",
      "https_proxy without a scheme",
      "a plugin that reads its input to the end",
      "a plugin that needs the cluster",
      "a token file",
      "a token beside a plugin that fails",
      "as-groups, as-uid and as-user-extra",
      "an expired oidc token",
      "UTF-16",
    ]);
  });
});

describe("an expired oidc token", () => {
  const refreshed = (yaml: string) => yaml.replace(EXPIRED, `"${VALID}"`).replace("refresh-0", '"refresh-1"');
  const utf16 = (yaml: string) => Buffer.from(`\uFEFF${yaml}`, "utf16le");

  it.for<[string, (yaml: string) => Buffer]>([
    ["UTF-8", (yaml) => Buffer.from(`# größe\n${yaml}`)],
    ["UTF-8 with a BOM and CRLF", (yaml) => Buffer.from(`\uFEFF${yaml.replaceAll("\n", "\r\n")}`)],
    ["CR line ends", (yaml) => Buffer.from(yaml.replaceAll("\n", "\r"))],
    ["UTF-16", utf16],
    ["big-endian UTF-16", (yaml) => utf16(yaml).swap16()],
  ])("is replaced in %s with no other change, so that kubectl is not locked out", async ([, encode]) => {
    const kubeconfig = kubeconfigOf(await oidc(EXPIRED));
    const yaml = readFileSync(kubeconfig, "utf8");
    writeFileSync(kubeconfig, encode(yaml));
    expect((await run("hpa-health", kubeconfig)).code).toBe(0);
    expect(readFileSync(kubeconfig)).toEqual(encode(refreshed(yaml)));
    expect((await run("kubectl", kubeconfig)).code).toBe(0);
  });

  it("is replaced where the tokens are folded onto lines of their own", async () => {
    const kubeconfig = kubeconfigOf(await oidc(EXPIRED));
    const yaml = readFileSync(kubeconfig, "utf8");
    writeFileSync(kubeconfig, yaml.replace(/^( +)(id|refresh)-token: /gm, "$&>-\n$1  "));
    await run("hpa-health", kubeconfig);
    expect(readFileSync(kubeconfig, "utf8")).toBe(refreshed(yaml));
  });

  it("is replaced in one step, through a link, with the same mode and nothing left behind", async () => {
    const target = kubeconfigOf(await oidc(EXPIRED));
    const yaml = readFileSync(target, "utf8");
    fs.chmodSync(target, 0o640);
    fs.symlinkSync(target, `${target}-link`);
    const openedBefore = fs.openSync(target, "r");
    onTestFinished(() => fs.closeSync(openedBefore));
    await run("hpa-health", `${target}-link`);
    expect([readFileSync(openedBefore, "utf8"), readFileSync(target, "utf8")]).toEqual([yaml, refreshed(yaml)]);
    expect([fs.readlinkSync(`${target}-link`), fs.statSync(target).mode & 0o777]).toEqual([target, 0o640]);
    const beside = fs.readdirSync(dirname(target)).map((name) => join(dirname(target), name));
    expect(beside.filter((path) => path.startsWith(target))).toEqual([target, `${target}-link`]);
  });

  it("is refreshed once for all the contexts of its user", async () => {
    const kubeconfig = kubeconfigOf(await oidc(EXPIRED));
    const yaml = readFileSync(kubeconfig, "utf8");
    expect(await run("hpa-health", kubeconfig, {}, ...BOTH_CONTEXTS)).toMatchObject({ code: 0, stderr: "" });
    expect(readFileSync(kubeconfig, "utf8")).toBe(refreshed(yaml));
  });

  it("is not spent while kubectl's lock is held", async () => {
    const kubeconfig = kubeconfigOf(await oidc(EXPIRED));
    writeFileSync(`${kubeconfig}.lock`, "");
    const useOther = ["config", "use-context", "other", `--kubeconfig=${kubeconfig}`];
    const kubectl = await cluster.sandbox.run(programPath("kubectl"), useOther, { env: { HOME: cluster.sandbox.dir } });
    for (const { stderr } of [kubectl, await run("hpa-health", kubeconfig)])
      expect(stderr).toContain(`${kubeconfig}.lock`);
    fs.rmSync(`${kubeconfig}.lock`);
    expect((await run("hpa-health", kubeconfig)).code).toBe(0);
  });
});

// The kubectl of the control plane is older than this policy, so these are not held against it.
describe("a kuberc", () => {
  const kuberc = (fields: object) =>
    dump({ apiVersion: "kubectl.config.k8s.io/v1beta1", kind: "Preference", ...fields });

  it("in the home folder keeps a plugin from running, unless KUBERC is off or names another", async () => {
    const HOME = join(cluster.sandbox.dir, randomUUID());
    fs.mkdirSync(join(HOME, ".kube"), { recursive: true });
    writeFileSync(join(HOME, ".kube/kuberc"), kuberc({ credentialPluginPolicy: "DenyAll" }));
    const kubeconfig = kubeconfigOf({ user: plugin() });
    const { code, stderr } = await run("hpa-health", kubeconfig, { HOME });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^.*kuberc does not allow.*DenyAll\n$/)]);
    for (const KUBERC of ["off", fileWith(kuberc({}))])
      expect((await run("hpa-health", kubeconfig, { HOME, KUBERC })).code).toBe(0);
    expect((await run("hpa-health", kubeconfigOf({}), { HOME })).code).toBe(0);
  });

  it("has the program on its allowlist run, and not a namesake on the plugin's own PATH", async () => {
    const [trusted, other] = [randomUUID(), randomUUID()].map((name) => join(cluster.sandbox.dir, name));
    for (const folder of [trusted!, other!]) fs.mkdirSync(folder);
    fs.symlinkSync(process.execPath, join(trusted!, "login"));
    writeFileSync(join(other!, "login"), "#!/bin/sh\nexit 9\n", { mode: 0o755 });
    const env = [...plugin().exec.env, { name: "PATH", value: other }];
    const KUBERC = fileWith(
      kuberc({ credentialPluginPolicy: "Allowlist", credentialPluginAllowlist: [{ command: "login" }] }),
    );
    const kubeconfig = kubeconfigOf({ user: plugin("true", { command: "login", env }) });
    expect((await run("hpa-health", kubeconfig, { KUBERC, PATH: [trusted, other].join(delimiter) })).code).toBe(0);
  });
});

it("logs in with a pod's service account, and over TLS whatever the port", async () => {
  const folder = join(cluster.sandbox.dir, "var/run/secrets/kubernetes.io/serviceaccount");
  fs.mkdirSync(folder, { recursive: true });
  const files = { token: `${cluster.tokens.admin}\n`, "ca.crt": certificates.root.cert, namespace: "shop\n" };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "127.0.0.1").stubEnv("KUBERNETES_SERVICE_PORT", String(front));
  const connection = inCluster(cluster.sandbox.dir);
  const client = new KubeClient(connection);
  onTestFinished(() => client.close());
  expect(connection.namespace).toBe("shop");
  expect(await client.request({ path: "/api/v1/pods" })).toMatchObject({ kind: "PodList" });

  vi.stubEnv("KUBERNETES_SERVICE_HOST", "::1").stubEnv("KUBERNETES_SERVICE_PORT", "8080");
  expect(inCluster(cluster.sandbox.dir).cluster.server).toBe("https://[::1]:8080");
});
