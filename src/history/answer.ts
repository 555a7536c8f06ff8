// Interprets the response of a Prometheus, or of a proxy in front of it.
import type { IncomingHttpHeaders } from "node:http";
import * as v from "valibot";
import { plainText } from "../common/plain-text.ts";

export interface Reply {
  readonly code: number;
  readonly headers: IncomingHttpHeaders;
  /** The parsed JSON, or else the text. */
  readonly body: unknown;
}

export interface Series {
  readonly metric: Readonly<Record<string, string>>;
  /** Seconds, and the value as text. */
  readonly values: readonly (readonly [number, string])[];
}

export interface Answer {
  readonly result: readonly Series[];
  /** If there are any, the result may be incomplete. */
  readonly warnings: readonly string[];
}

export interface QueryFault {
  /**
   * - passing: the same query may well succeed in a moment
   * - silent: nothing came in time
   * - too-much: a query of a shorter range may succeed
   * - refused: the store does not take this query
   * - unreachable: nothing listens there, or it is not to be trusted
   * - wrong-call: the path or the credentials are wrong
   */
  readonly kind: "passing" | "silent" | "too-much" | "refused" | "unreachable" | "wrong-call";
  /** Completes the sentence "Prometheus at NAME …". For an unreachable store it is the whole sentence. */
  readonly cause: string;
  readonly fix: string;
  readonly retryAfterMs?: number;
}

const SUCCESS = v.object({
  status: v.literal("success"),
  warnings: v.nullish(v.array(v.string()), []),
  isPartial: v.optional(v.boolean()),
  data: v.object({
    result: v.nullish(
      v.array(
        v.object({
          metric: v.record(v.string(), v.string()),
          values: v.optional(v.custom<[number, string][]>(Array.isArray), []),
        }),
      ),
      [],
    ),
  }),
});

/** The error formats of Prometheus, Google and Kubernetes. */
const EXPLANATION = v.union([
  v.pipe(
    v.object({ error: v.string() }),
    v.transform(({ error }) => error),
  ),
  v.pipe(
    v.object({ error: v.object({ message: v.string() }) }),
    v.transform(({ error }) => error.message),
  ),
  v.pipe(
    v.object({ message: v.string() }),
    v.transform(({ message }) => message),
  ),
  v.string(),
]);

/** Remarks on the query's style, which Prometheus puts among its warnings. They do not mean that data is missing. */
const STYLE_REMARK = /^PromQL (info|warning):/;
const OVER_A_LIMIT = /too many (samples|points|chunks)|exceed(s|ed) .*(limit|max)|limit .*exceeded|cannot select more/i;
const BASE_URL = "give --prometheus the base URL of its API, with any path prefix";

export function bodyOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function readReply(reply: Reply): Answer | QueryFault {
  const { success, output } = v.safeParse(SUCCESS, reply.body);
  if (!success || reply.code >= 300) return faultOf(reply);
  const warnings = output.warnings.filter((warning) => !STYLE_REMARK.test(warning));
  if (output.isPartial) warnings.push("the answer is partial");
  return { result: output.data.result, warnings: warnings.map((warning) => plainText(warning, 120)) };
}

function faultOf({ code, headers, body }: Reply): QueryFault {
  const explanation = v.safeParse(EXPLANATION, body);
  const said = explanation.success ? plainText(explanation.output) : "";
  const cause = `answered HTTP ${code}${said.startsWith("<") ? " with an HTML page" : said && ` (${said})`}`;
  if (code < 300) return faultOfSuccess(said, cause);
  if (code < 400) {
    // The query part may hold a login's secrets, and otherwise only repeats ours.
    const location = plainText(headers.location?.replace(/[?#].*|(?<=\/\/)[^/]*@/g, "") ?? "nowhere");
    const fix = "give --prometheus that address or, if it is a login page, give credentials with --prometheus-headers";
    return { kind: "wrong-call", cause: `redirects to ${location} (HTTP ${code})`, fix };
  }
  if (/no org id/i.test(said))
    return { kind: "wrong-call", cause, fix: "give --prometheus-headers a file with X-Scope-OrgID: TENANT" };
  if (code === 401 || code === 403) {
    const fix = "give it valid credentials with --prometheus-headers";
    return { kind: "wrong-call", cause: `refused the request (HTTP ${code})`, fix };
  }
  return faultOfQuery(code, said, cause, retryAfterMs(headers["retry-after"]));
}

function faultOfSuccess(said: string, cause: string): QueryFault {
  if (said.startsWith('{"'))
    return { kind: "passing", cause: "cut its answer short", fix: "check the limits of any proxy in front of it" };
  return { kind: "wrong-call", cause: said ? cause : "does not answer as a Prometheus does", fix: BASE_URL };
}

function faultOfQuery(code: number, said: string, cause: string, retryAfterMs?: number): QueryFault {
  if (code === 429) return { kind: "passing", cause, fix: "try again later, or with fewer HPAs", retryAfterMs };
  if (code >= 500 || code === 408) return { kind: "passing", cause, fix: "check that it is up", retryAfterMs };
  if (OVER_A_LIMIT.test(said)) return { kind: "too-much", cause, fix: "raise that limit, or try a later --since" };
  if (/HTTP request to an HTTPS|sent to HTTPS port/.test(said))
    return { kind: "wrong-call", cause, fix: "give --prometheus an https URL, or NAMESPACE/https:SERVICE:PORT" };
  if (code === 400 || code === 422) return { kind: "refused", cause, fix: "try again, or with a later --since" };
  return { kind: "wrong-call", cause, fix: BASE_URL };
}

/** The header holds seconds or a date. */
function retryAfterMs(header = ""): number | undefined {
  const ms = /^\d+$/.test(header) ? 1000 * Number(header) : Date.parse(header) - Date.now();
  return ms > 0 ? ms : undefined;
}
