// Holds us against kubectl on a table of kubeconfigs: where it connects we do, and where it refuses we do.
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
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
    contexts: [{ name: "e2e", context: { cluster: "e2e", user: "e2e" } }],
  };
  writeFileSync(path, save(dump(config, { skipInvalid: true, lineWidth: -1 })));
  return path;
}

function run(program: "kubectl" | "hpa-health", kubeconfig: string, env = {}) {
  const [command, ...args] =
    program === "kubectl"
      ? [programPath("kubectl"), "get", "--raw=/apis/autoscaling/v2/horizontalpodautoscalers"]
      : [process.execPath, BUNDLE, "check", "-A"];
  return cluster.sandbox.run(command!, [...args, `--kubeconfig=${kubeconfig}`], {
    env: { HOME: cluster.sandbox.dir, ...env },
  });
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
    /no terminal/,
  ],
  "a plugin that is not installed": [
    () => ({ user: plugin("true", { command: "./absent", installHint: "Ask your team" }) }),
    /not found\. Ask your team/,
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

  it("has its plugin's prompt shown, once", async () => {
    expect((await run("hpa-health", kubeconfigOf({ user: plugin() }))).stderr).toBe("Enter the code WXYZ\n");
  });

  it("gets the refreshed oidc tokens and no other change, so that kubectl is not locked out", async () => {
    const kubeconfig = kubeconfigOf({ ...(await oidc(EXPIRED)), save: (yaml) => `# mine\n${yaml}` });
    const before = readFileSync(kubeconfig, "utf8");
    await run("hpa-health", kubeconfig);
    expect(readFileSync(kubeconfig, "utf8")).toBe(
      before.replace(EXPIRED, `"${VALID}"`).replace("refresh-0", '"refresh-1"'),
    );
    expect((await run("kubectl", kubeconfig)).code).toBe(0);
  });
});
