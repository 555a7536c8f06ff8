// Queries a Prometheus, retries transient failures, and gives up on a store that stays down.
import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../common/duration.ts";
import { UsageError } from "../common/errors.ts";
import { backoffMs } from "../kube/backoff.ts";
import type { Answer, QueryFault } from "./answer.ts";
import type { PrometheusConnection, Endpoint, Parameters } from "./connect.ts";
import { StoreFailure } from "./period.ts";

export const PATIENCE = {
  /** A longer wait is announced. */
  noticeMs: 5000,
  /** Prometheus itself gives up on a query after two minutes. */
  queryMs: 130_000,
  /** For a store that has yet to answer, or that has hung before. */
  doubtfulQueryMs: 30_000,
  /** A store that has only failed for this long is not asked again. */
  outageMs: 20_000,
  longestRetryAfterMs: 60_000,
  retries: 4,
};

/** Thanos and VictoriaMetrics otherwise answer with a part, or with coarser data. Google refuses them. */
const WHOLE_ANSWERS = {
  partial_response: "false",
  dedup: "true",
  max_source_resolution: "0",
  deny_partial_response: "1",
};

export class QueryFailure extends StoreFailure {
  readonly fault: QueryFault;

  constructor(server: string, fault: QueryFault) {
    super(`${fault.kind === "unreachable" ? "" : `Prometheus at ${server} `}${fault.cause}; ${fault.fix}`);
    this.fault = fault;
  }
}

export interface Store {
  /** For messages. */
  readonly name: string;
  ask(endpoint: Endpoint, parameters: Parameters): Promise<Answer>;
}

/** One instance serves a whole run, so that what is learnt from one HPA's queries applies to the next. */
export class PrometheusServer implements Store {
  readonly name: string;
  readonly #connection: PrometheusConnection;
  readonly #onWait: (message: string) => void;
  readonly #patience: typeof PATIENCE;
  #guards: Parameters = WHOLE_ANSWERS;
  #hasAnswered = false;
  #hasHung = false;
  /** From the start until an answer, and from a failure until the next answer. */
  #failingSince: number | undefined = performance.now();
  #outage: StoreFailure | undefined;
  #announcedAt = -Infinity;

  constructor(connection: PrometheusConnection, onWait: (message: string) => void, patience = PATIENCE) {
    this.name = connection.name;
    this.#connection = connection;
    this.#onWait = onWait;
    this.#patience = patience;
  }

  async ask(endpoint: Endpoint, parameters: Parameters): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      if (this.#outage) throw this.#outage;
      const askedAt = performance.now();
      const outcome = await this.#askGuarded(endpoint, parameters);
      if ("result" in outcome) {
        this.#hasAnswered = true;
        this.#failingSince = undefined;
        return outcome;
      }
      // A gateway's timeout is a hang too, and as costly to repeat.
      const hangs = outcome.kind === "silent" || performance.now() - askedAt >= this.#patience.outageMs;
      this.#hasHung ||= hangs;
      if (hangs || !this.#mayPass(outcome) || failures > this.#patience.retries) throw this.#failureOf(outcome);
      const waitMs = outcome.retryAfterMs ?? backoffMs(failures, Infinity);
      if (waitMs > this.#patience.longestRetryAfterMs)
        throw this.#failureOf({ ...outcome, fix: `try again in ${formatDuration(waitMs)}, as it asks` });
      if (waitMs >= this.#patience.noticeMs) this.#announce(`asks for a pause of ${formatDuration(waitMs)}`);
      await sleep(waitMs);
    }
  }

  /**
   * The refusal may be of the query itself, so the extra parameters are dropped permanently only once it succeeds
   * without them.
   */
  async #askGuarded(endpoint: Endpoint, parameters: Parameters): Promise<Answer | QueryFault> {
    const guards = this.#guards;
    const guarded = await this.#askOnce(endpoint, { ...parameters, ...guards });
    if ("result" in guarded || guarded.kind !== "refused" || guards !== WHOLE_ANSWERS) return guarded;
    const plain = await this.#askOnce(endpoint, parameters);
    if ("result" in plain) this.#guards = {};
    return plain;
  }

  async #askOnce(endpoint: Endpoint, parameters: Parameters): Promise<Answer | QueryFault> {
    const { noticeMs, queryMs, doubtfulQueryMs } = this.#patience;
    const notice = setTimeout(() => this.#announce(`has not answered for ${formatDuration(noticeMs)}`), noticeMs);
    const timeoutMs = this.#hasAnswered && !this.#hasHung ? queryMs : doubtfulQueryMs;
    return this.#connection.get(endpoint, parameters, timeoutMs).finally(() => clearTimeout(notice));
  }

  /** A store that was reachable before is probably restarting. */
  #mayPass({ kind }: QueryFault): boolean {
    return kind === "passing" || (kind === "unreachable" && this.#hasAnswered);
  }

  #failureOf(fault: QueryFault): UsageError {
    const failure = new QueryFailure(this.name, fault);
    if (fault.kind === "too-much" || fault.kind === "refused") return failure;
    const isWrongFromTheStart = !this.#hasAnswered && (fault.kind === "wrong-call" || fault.kind === "unreachable");
    if (isWrongFromTheStart) return new UsageError(failure.message);

    this.#failingSince ??= performance.now();
    if (performance.now() - this.#failingSince >= this.#patience.outageMs) this.#outage = failure;
    return failure;
  }

  /** Several queries wait at once, and one line does for all. */
  #announce(what: string): void {
    if (performance.now() - this.#announcedAt < this.#patience.doubtfulQueryMs) return;
    this.#announcedAt = performance.now();
    this.#onWait(`Waiting for Prometheus at ${this.name}, which ${what}`);
  }
}
