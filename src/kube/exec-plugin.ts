// Runs a credential plugin as client-go does. The client library's runner hides a plugin's prompts and leaves its
// input open, so a login that needs a person never ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { isatty } from "node:tty";
import { load } from "js-yaml";
import { KUBERNETES_SCHEMA } from "../common/yaml-schema.ts";
import { type KubeconfigCluster, type ExecPlugin, type Issued, readAuthority } from "./connection.ts";
import { allowedProgram } from "./kuberc.ts";

interface ExecCredential {
  readonly status: {
    readonly token?: string;
    readonly clientCertificateData?: string;
    readonly clientKeyData?: string;
    readonly expirationTimestamp?: string;
  };
}

/** Long enough for a person to complete a second factor. */
const LONGEST_LOGIN_MS = 10 * 60_000;

export async function runPlugin(plugin: ExecPlugin, cluster: KubeconfigCluster): Promise<Issued> {
  const program = allowedProgram(plugin);
  const { command, args, env, apiVersion, interactiveMode, provideClusterInfo, installHint } = plugin;
  const interactive = interactiveMode !== "Never" && isatty(0);
  if (interactiveMode === "Always" && !interactive) {
    throw new Error("its plugin has interactiveMode Always, and standard input is not a terminal");
  }
  const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(cluster) : undefined };
  const child = spawn(program, args, {
    env: { ...process.env, ...env, KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }) },
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const deadline = setTimeout(() => child.kill(), LONGEST_LOGIN_MS);
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "close") as Promise<[number | null]>])
    .catch((error: NodeJS.ErrnoException) => {
      throw new Error(
        `its plugin ${command} ${error.code === "ENOENT" ? "was not found" : `did not start (${error.code})`}${installHint ? `. ${installHint}` : ""}`,
      );
    })
    .finally(() => clearTimeout(deadline));
  if (code !== 0) throw new Error(`its plugin ${command} failed${code === null ? "" : ` with exit code ${code}`}`);
  return credentialIn(output);
}

function clusterInfo(cluster: KubeconfigCluster): object {
  const { server, skipTLSVerify, tlsServerName, proxyUrl, pluginConfig } = cluster;
  const pem = readAuthority(cluster);
  return {
    server,
    "tls-server-name": tlsServerName,
    "insecure-skip-tls-verify": skipTLSVerify || undefined,
    "certificate-authority-data": pem && Buffer.from(pem).toString("base64"),
    "proxy-url": proxyUrl,
    config: pluginConfig ?? null,
  };
}

/** The parser's error is dropped, since it quotes the output, which may be the token. */
function credentialIn(output: string): Issued {
  try {
    const { status } = load(output, { schema: KUBERNETES_SCHEMA, json: true }) as ExecCredential;
    const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp = "" } = status;
    if (token ?? cert) return { token, cert, key, validUntil: Date.parse(expirationTimestamp) || Infinity };
  } catch {
    // It is reported below, like any other output that holds no credential.
  }
  throw new Error("its plugin printed no ExecCredential");
}
