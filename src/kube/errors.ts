import type { IncomingHttpHeaders } from "node:http";
import type { V1Status } from "@kubernetes/client-node";
import { messageOf } from "../common/errors.ts";
import type { Raw } from "./raw.ts";

/** The Status object in which an API server explains a failure. */
export type FailureStatus = Raw<V1Status>;

const MESSAGE_LIMIT = 500;
/** An API server asks for seconds. One that asks for an hour would stop all verdicts for as long. */
const LONGEST_RETRY_AFTER_SECONDS = 60;

interface Answer {
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

/** The server answered with an error. */
export class ApiError extends Error {
  readonly code: number;
  readonly causes: readonly string[];
  readonly retryAfterMs: number;
  /** The raw response, since a Service behind the proxy has its own error format. */
  readonly answer?: Answer;

  constructor({ code = 500, message, details }: FailureStatus, answer?: Answer) {
    super(message?.slice(0, MESSAGE_LIMIT) ?? `HTTP ${code}`);
    this.code = code;
    this.causes = details?.causes?.map(({ reason }) => reason ?? "") ?? [];
    this.answer = answer;
    const retryAfterSeconds = Number(answer?.headers["retry-after"]) || details?.retryAfterSeconds;
    this.retryAfterMs = Math.min(retryAfterSeconds ?? 0, LONGEST_RETRY_AFTER_SECONDS) * 1000;
  }
}

/** No usable answer came. The message names the cause and the fix. */
export class ConnectionError extends Error {
  /** Node's, such as ECONNRESET; ETIMEDOUT where we gave up waiting. */
  readonly code?: string;

  constructor(message: string, code?: string) {
    super(message);
    this.code = code;
  }
}

export class TooLargeError extends Error {
  constructor(maxBytes: number) {
    super(`the answer is over the limit of ${maxBytes / 2 ** 20} MiB`);
  }
}

/** The kubeconfig, or a file or program that it names, is at fault. The message holds no credential. */
export class ConfigError extends Error {}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** Quotas and admission webhooks answer 403 too. */
export function isRefusedByRbac(error: unknown): error is ApiError {
  return hasCode(error, 403) && /cannot (\w+ (resource|path)|set an ownerRef)/.test(error.message);
}

export function retryAfterMs(error: unknown): number {
  return error instanceof ApiError ? error.retryAfterMs : 0;
}

/** A few words that stay the same for as long as the fault does, unlike a server's own message. */
export function stableCause(error: unknown): string {
  if (error instanceof ConnectionError) return "the API server did not answer";
  if (error instanceof TooLargeError) return error.message;
  if (error instanceof ConfigError) return "the credentials could not be loaded";
  if (!(error instanceof ApiError)) return "the answer was malformed";
  if (error.code === 401) return "the credentials were rejected";
  if (error.code === 403) return "access is forbidden";
  if (error.code === 404) return "the API server does not have it";
  return error.code === 429 ? "the API server is overloaded" : "the API is unavailable";
}

/** One line for a person: the cause and, where there is one, the fix. */
export function explainFailure(error: unknown): string {
  if (hasCode(error, 401)) return "the API server rejected the credentials; log in again or renew the token";
  if (isRefusedByRbac(error)) return `${error.message}; grant that with a Role or ClusterRole`;
  if (hasCode(error, 403) && error.message.includes("exceeded quota"))
    return `${error.message}; raise that ResourceQuota`;
  return messageOf(error);
}
