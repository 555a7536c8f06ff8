// Finds a Prometheus, and asks it one question.
import { validateHeaderName, validateHeaderValue } from "node:http";
import { messageOf, UsageError } from "../../common/errors.ts";
import { FileError } from "../../common/place.ts";
import type { Api } from "../../kube/client.ts";
import { isRefusedByRbac, stableCause } from "../../kube/errors.ts";
import { fetchText } from "../../kube/fetch-text.ts";
import { type KubeObject, pathOf } from "../../kube/resource.ts";
import { readSource } from "../files/read-files.ts";

export interface PrometheusServer {
  /** For messages. It holds no credential. */
  readonly name: string;
  /** The JSON of an answer to a GET below /api/v1/. */
  get(endpoint: "query" | "query_range", parameters: Readonly<Record<string, string>>): Promise<unknown>;
}

type Headers = Readonly<Record<string, string>>;

/** Prometheus gives up on a query after two minutes. */
const LIMITS = { timeoutMs: 130_000, maxBytes: 128 * 2 ** 20 };
const SERVICES = { group: "", version: "v1", plural: "services" };

/** The labels of the Services that the usual charts make, the likeliest first, with the path of their API. */
const WELL_KNOWN: readonly { readonly selector: string; readonly path?: string }[] = [
  { selector: "app=kube-prometheus-stack-prometheus" },
  { selector: "app.kubernetes.io/name=prometheus,app.kubernetes.io/component in (server,prometheus)" },
  { selector: "app=prometheus,component=server" },
  { selector: "operated-prometheus=true" },
  { selector: "app.kubernetes.io/name in (vmsingle,victoria-metrics-single)" },
  { selector: "app.kubernetes.io/name=vmselect", path: "/select/0/prometheus" },
  { selector: "app.kubernetes.io/name=thanos-query" },
  { selector: "app.kubernetes.io/name=thanos,app.kubernetes.io/component=query" },
  { selector: "app.kubernetes.io/name=mimir,app.kubernetes.io/component=query-frontend", path: "/prometheus" },
  { selector: "app.kubernetes.io/name=prometheus" },
  { selector: "app in (prometheus,prometheus-server)" },
];

/** `api` is called only if the way leads through the API server, so a URL never meets the kubeconfig. */
export async function connectPrometheus(
  address: string | undefined,
  headersFile: string | undefined,
  api: () => Api,
): Promise<PrometheusServer> {
  const headers = headersFile === undefined ? {} : await readHeaders(headersFile);
  if (address !== undefined && /^https?:\/\//i.test(address) && URL.canParse(address))
    return byUrl(new URL(address), headers);
  return throughApiServer(address ?? (await discover(api())), headers, api);
}

function byUrl(base: URL, headers: Headers): PrometheusServer {
  const prefix = base.pathname.replace(/(\/api\/v1(\/query(_range)?)?)?\/*$/, "");
  const name = base.origin + prefix;
  return {
    name,
    async get(endpoint, parameters) {
      const url = new URL(base);
      url.pathname = `${prefix}/api/v1/${endpoint}`;
      for (const [key, value] of Object.entries(parameters)) url.searchParams.set(key, value);
      const { code, text } = await fetchText(url, { ...LIMITS, headers }).catch((error: unknown) => {
        throw new UsageError(`${messageOf(error)}; check the address in --prometheus`);
      });
      if (code === 401 || code === 403) {
        throw new UsageError(
          `Prometheus at ${name} refused the request (HTTP ${code}); give it valid credentials with --prometheus-headers`,
        );
      }
      try {
        return JSON.parse(text) as unknown;
      } catch {
        const what = text.trimStart().startsWith("<") ? "an HTML page" : "no JSON";
        const fix =
          code >= 500 ? "check that it is up" : "give --prometheus the base URL of its API, with any path prefix";
        throw new UsageError(`Prometheus at ${name} answered HTTP ${code} with ${what}; ${fix}`);
      }
    },
  };
}

function throughApiServer(address: string, headers: Headers, api: () => Api): PrometheusServer {
  const [, namespace, name, prefix = ""] =
    /^([a-z0-9-]+)\/((?:https:)?[a-z0-9-]+:[a-z0-9-]+)((?:\/[\w-]+)*)\/?$/.exec(address) ?? [];
  if (!name) throw new UsageError("--prometheus takes a URL such as http://127.0.0.1:9090, or NAMESPACE/SERVICE:PORT");
  if (Object.keys(headers).some((header) => /^(authorization|impersonate-.*)$/i.test(header))) {
    throw new UsageError(
      "the API server's proxy passes on no Authorization header; give --prometheus a URL, such as that of a port-forward",
    );
  }
  const base = pathOf(SERVICES, { namespace, name, subresource: "proxy" }) + prefix;
  return {
    name: `Service ${address}`,
    get: (endpoint, query) =>
      api()
        .request({ ...LIMITS, path: `${base}/api/v1/${endpoint}`, query, headers })
        .catch((error: unknown) => {
          const fix = isRefusedByRbac(error)
            ? "ask for get on services/proxy, or"
            : "check that Service and its port, or";
          throw new UsageError(
            `cannot query Prometheus at Service ${address}: ${messageOf(error)}; ${fix} give --prometheus a URL`,
          );
        }),
  };
}

interface RawService extends KubeObject {
  readonly spec?: { readonly ports?: readonly { readonly name?: string; readonly port?: number }[] };
}

async function discover(api: Api): Promise<string> {
  const otherwise = "name one with --prometheus URL or NAMESPACE/SERVICE:PORT, or give the load with --load";
  for (const { selector, path = "" } of WELL_KNOWN) {
    const { items } = await api
      .request<{ items: RawService[] }>({ path: pathOf(SERVICES), query: { labelSelector: selector } })
      .catch((error: unknown) => {
        throw new UsageError(`cannot look for a Prometheus among the Services: ${stableCause(error)}; ${otherwise}`);
      });
    for (const { metadata, spec: { ports = [] } = {} } of items) {
      const { port } = ports.find(({ name = "" }) => /^(http-web|web|http|http-metrics)$/.test(name)) ?? ports[0] ?? {};
      if (port) return `${metadata?.namespace}/${metadata?.name}:${port}${path}`;
    }
  }
  throw new UsageError(`no Prometheus found among the cluster's Services; ${otherwise}`);
}

/** One `Name: value` on each line. No message repeats a line, since it may hold a token. */
async function readHeaders(file: string): Promise<Headers> {
  const lines = (await readSource(file, 1)).text.split(/\r\n?|\n/).map((line) => line.trim());
  const entries = lines.flatMap((line, index) => {
    if (line === "" || line.startsWith("#")) return [];
    const [, name = "", , value = ""] = /^([^:]+?)\s*:\s*(["']?)(.*)\2$/.exec(line) ?? [];
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      throw new FileError(
        { file, line: index + 1 },
        "this is no header. Write one on each line, as in Authorization: Bearer TOKEN",
      );
    }
    return [[name, value] as const];
  });
  return Object.fromEntries(entries);
}
