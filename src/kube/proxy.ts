// How to reach a server: directly, or through the proxy that the kubeconfig or the environment names.
import http from "node:http";
import https from "node:https";
import { BlockList, isIP } from "node:net";
import { checkServerIdentity, type ConnectionOptions } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { ConfigError } from "./errors.ts";

const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

/** As Go reads these variables, since kubectl's users have set them for it. NO_PROXY may hold address ranges. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const proxy = variable(server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const exceptions = [...LOOPBACK, ...variable("NO_PROXY").split(",")].map((entry) => entry.trim().toLowerCase());
  if (!proxy || exceptions.some((entry) => covers(entry, server))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

function covers(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && port !== (server.port || (server.protocol === "https:" ? "443" : "80"))) return false;
  const [name = "", prefix] = (bracketed ?? plain ?? entry).split("/");
  const host = hostOf(server);
  if (!isIP(name)) {
    const domain = name.replace(/^\*?\./, "");
    return domain !== "" && (host.endsWith(`.${domain}`) || host === name);
  }

  const [family, bits] = isIP(name) === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
  const length = Number(prefix ?? bits);
  if (isIP(host) !== isIP(name) || !Number.isInteger(length) || length < 0 || length > bits) return false;
  const range = new BlockList();
  range.addSubnet(name, length, family);
  return range.check(host, family);
}

function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

/** `trust` applies to a proxy's own certificate too, as it does in kubectl. */
export function agentFor(server: URL, proxyUrl: string | undefined, trust: ConnectionOptions): http.Agent {
  const options = { keepAlive: true };
  const secure = server.protocol === "https:";
  if (proxyUrl === undefined) return secure ? new https.Agent(options) : new http.Agent(options);

  const proxy = URL.canParse(proxyUrl) ? new URL(proxyUrl) : undefined;
  if (proxy?.protocol === "http:" || proxy?.protocol === "https:") {
    const { ca, allowPartialTrustChain, rejectUnauthorized } = trust;
    const toProxy = { ...options, ca, allowPartialTrustChain, rejectUnauthorized };
    return secure ? new HttpsProxyAgent(proxy, toProxy) : new HttpProxyAgent(proxy, toProxy);
  }
  // Go leaves the name for the proxy to resolve, which this library does only for socks5h.
  if (proxy?.protocol.startsWith("socks5"))
    return new SocksProxyAgent(proxyUrl.replace(/^socks5:/i, "socks5h:"), options);
  throw new ConfigError(
    "the proxy's address must begin with http://, https:// or socks5://; correct proxy-url or HTTPS_PROXY",
  );
}

/**
 * The TLS trust options. As in Go, any certificate in `ca` is a trust anchor: a root, an intermediate or the server's
 * own.
 */
export function trustOf(server: URL, ca?: string, name?: string, skipVerify = false): ConnectionOptions {
  return {
    ca,
    allowPartialTrustChain: true,
    ...(skipVerify && { rejectUnauthorized: false }),
    ...(name !== undefined && !isIP(name) && { servername: name }),
    // Through a proxy, Node would check the certificate against the proxy's name if the server is addressed by IP.
    checkServerIdentity: (_, certificate) => checkServerIdentity(name ?? hostOf(server), certificate),
  };
}
