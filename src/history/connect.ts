// The two ways to a Prometheus: by its URL, and through the API server's proxy.
import { validateHeaderName, validateHeaderValue } from "node:http";
import * as v from "valibot";
import { messageOf, UsageError } from "../common/errors.ts";
import { FileError } from "../common/place.ts";
import type { Api } from "../kube/client.ts";
import { ApiError, ConnectionError, explainFailure, isRefusedByRbac, TooLargeError } from "../kube/errors.ts";
import { fetchText } from "../kube/fetch-text.ts";
import { apiPathOf } from "../kube/resource.ts";
import { readSource } from "../disk/read-files.ts";
import { type Answer, bodyOf, type QueryFault, readReply } from "./answer.ts";
import { discover, SERVICES } from "./discover.ts";

export type Endpoint = "query" | "query_range";
export type Parameters = Readonly<Record<string, string>>;

export interface PrometheusConnection {
  /** For messages. It holds no credential. */
  readonly name: string;
  /** One GET below /api/v1/. */
  get(endpoint: Endpoint, parameters: Parameters, timeoutMs: number): Promise<Answer | QueryFault>;
}

type Headers = Readonly<Record<string, string>>;

const MAX_BYTES = 128 * 2 ** 20;
const STATUS = v.object({ kind: v.literal("Status") });
const CHECK_SERVICE = "check that Service and its port, or give --prometheus a URL";

/**
 * `api` is called only if the request goes through the API server, so a URL never gets the kubeconfig's credentials.
 */
export async function connect(
  address: string | undefined,
  headersFile: string | undefined,
  api: () => Api,
): Promise<PrometheusConnection> {
  const headers = headersFile === undefined ? {} : await readHeaders(headersFile);
  if (address === undefined) {
    const { address: found, tenant } = await discover(api());
    return throughApiServer(found, { ...(tenant && { "x-scope-orgid": tenant }), ...headers }, api);
  }
  const isUrl = /^https?:\/\//i.test(address) && URL.canParse(address);
  return isUrl ? byUrl(new URL(address), headers) : throughApiServer(address, headers, api);
}

function byUrl(base: URL, headers: Headers): PrometheusConnection {
  const prefix = base.pathname.replace(/(\/api\/v1(\/query(_range)?)?)?\/*$/, "");
  return {
    name: base.origin + prefix,
    async get(endpoint, parameters, timeoutMs) {
      const url = new URL(base);
      url.pathname = `${prefix}/api/v1/${endpoint}`;
      for (const [key, value] of Object.entries(parameters)) url.searchParams.set(key, value);
      const sentAt = performance.now();
      try {
        const { text, ...reply } = await fetchText(url, { headers, timeoutMs, maxBytes: MAX_BYTES });
        return readReply({ ...reply, body: bodyOf(text) });
      } catch (error) {
        const fix = "check the address in --prometheus";
        return faultOfTransport(error, sentAt) ?? { kind: "unreachable", cause: messageOf(error), fix };
      }
    },
  };
}

function throughApiServer(address: string, headers: Headers, api: () => Api): PrometheusConnection {
  const [, namespace, name, prefix = ""] =
    /^([a-z0-9-]+)\/((?:https:)?[a-z0-9-]+:[a-z0-9-]+)((?:\/[\w-]+)*)\/?$/.exec(address) ?? [];
  if (!name) throw new UsageError("--prometheus takes a URL such as http://127.0.0.1:9090, or NAMESPACE/SERVICE:PORT");
  if (Object.keys(headers).some((header) => /^(authorization|impersonate-.*)$/.test(header))) {
    throw new UsageError(
      "the API server's proxy passes on no Authorization header; give --prometheus a URL, such as that of a port-forward",
    );
  }
  const base = apiPathOf(SERVICES, { namespace, name, subresource: "proxy" }) + prefix;
  return {
    name: `Service ${address}`,
    async get(endpoint, query, timeoutMs) {
      const request = { path: `${base}/api/v1/${endpoint}`, query, headers, timeoutMs, maxBytes: MAX_BYTES };
      const sentAt = performance.now();
      try {
        return readReply({ code: 200, headers: {}, body: await api().request(request) });
      } catch (error) {
        if (error instanceof ApiError) return faultOfProxy(error);
        const cause = `cannot query Prometheus at Service ${address}: ${messageOf(error)}`;
        return faultOfTransport(error, sentAt) ?? { kind: "unreachable", cause, fix: CHECK_SERVICE };
      }
    },
  };
}

/** The API server's own refusals come as a Status, and the Service's as it wrote them. */
function faultOfProxy(error: ApiError): Answer | QueryFault {
  if (isRefusedByRbac(error)) {
    const fix = "ask for get on services/proxy, or give --prometheus a URL";
    return { kind: "wrong-call", cause: `cannot be queried: ${error.message}`, fix };
  }
  const { code, answer: { headers = {}, text = "" } = {} } = error;
  const body = bodyOf(text);
  const read = readReply({ code, headers, body });
  if (v.is(STATUS, body)) return { ...read, cause: `cannot be queried: ${explainFailure(error)}`, fix: CHECK_SERVICE };
  if (code !== 401 && code !== 403) return read;
  const fix = "give --prometheus-headers any X-Scope-OrgID that it needs; a token needs a URL in --prometheus too";
  return { ...read, fix };
}

/** Undefined where the server was never reached. */
function faultOfTransport(error: unknown, sentAt: number): QueryFault | undefined {
  const code = error instanceof ConnectionError ? error.code : undefined;
  const fix = "check that it is up, and any proxy in front of it";
  if (error instanceof TooLargeError)
    return { kind: "too-much", cause: `sent too much: ${error.message}`, fix: "try a later --since" };
  if (code === "ETIMEDOUT")
    return { kind: "silent", cause: `gave no answer for ${Math.round((performance.now() - sentAt) / 1000)}s`, fix };
  return code === "ECONNRESET" || code === "EPIPE"
    ? { kind: "passing", cause: "cut its answer short", fix }
    : undefined;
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
        "this is not a header. Write one on each line, as in Authorization: Bearer TOKEN",
      );
    }
    return [[name.toLowerCase(), value] as const];
  });
  return Object.fromEntries(entries);
}
