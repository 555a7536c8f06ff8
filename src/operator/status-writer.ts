import type { HpaHealthStatus } from "../api/hpa-health.ts";
import { scopeOf } from "../api/reasons.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import { type HealthMetadata, healthObjectFor } from "../cluster/health-object.ts";
import { KINDS } from "../cluster/kinds.ts";
import type { RawHpaHealth } from "../cluster/project/stored-status.ts";
import { keyOf } from "../common/object-key.ts";
import { distinct } from "../common/phrases.ts";
import { isSameData } from "../common/same-data.ts";
import type { Verdict } from "../diagnosis/verdict/verdict.ts";
import type { Api } from "../kube/client.ts";
import { explainFailure, hasCode, isRefusedByRbac, stableCause } from "../kube/errors.ts";
import { apiPathOf } from "../kube/resource.ts";
import { ApiRefusals } from "./api-refusals.ts";
import { alarmOf, endedAmong, eventOf, type Notice, resolutionOf, warningOf } from "./events.ts";
import { KeyedQueue, type Urgency } from "./keyed-queue.ts";
import type { ProblemLog } from "./problem-log.ts";
import { PRIORITY, type RequestBudget } from "./request-budget.ts";
import { compareStatus, type StatusChange } from "./status-change.ts";
import type { StoredHealth, StoredHealths } from "./stored-healths.ts";

export interface StatusWriterOptions {
  readonly budget: Pick<RequestBudget, "at">;
  readonly stored: StoredHealths;
  readonly apiRefusals: Pick<ApiRefusals, "msUntilOwnFault">;
  readonly numberIntervalMs: number;
  readonly now: () => number;
  readonly isActive: (namespace: string) => boolean;
  readonly problems: Pick<ProblemLog, "report">;
  readonly onError: () => void;
}

interface Publication {
  hpa: Hpa;
  status: HpaHealthStatus;
  /** What the sentences of `status` are about, and what those of the stored status are about. */
  subjects: string;
  storedSubjects: string;
  /** The alarm of the last status that was written, whose Event has been sent. */
  announced: string | undefined;
  /** The faults that have had a Warning Event, and need a Normal one when they end. */
  warned: readonly string[];
  healthMetadata: HealthMetadata;
  statusWrittenAt: number;
  numbersWrittenAt: number;
  /**
   * The status that this copy last wrote. `repairs` holds the times at which it had to write that same status again.
   */
  written?: HpaHealthStatus;
  repairs: readonly number[];
}

const CONCURRENCY = 8;
const WRITE_TIMEOUT_MS = 10_000;
/** How long a namespace that was found terminating is left alone. One of the same name may follow it. */
const TERMINATING_PAUSE_MS = 10_000;

/**
 * An object that keeps being changed back has a second writer. Answering at once would make the two write in a tight
 * loop.
 */
const REPAIRS = { atOnce: 3, withinMs: 5 * 60_000, thenEveryMs: 60_000 };
/** For how many number intervals after any write a Healthy HPA's activity waits. The gauges show it at once. */
const ACTIVITY_INTERVALS = 2;
const NONE: readonly string[] = [];
const FIELD_MANAGER = "hpa-health";

/** The write was called off just before it was sent. */
class Withdrawn extends Error {}

/** Brings each HpaHealth in line with its latest verdict, and puts an Event on an HPA whose trouble begins or ends. */
export class StatusWriter {
  readonly #options: StatusWriterOptions;
  readonly #publications = new Map<string, Publication>();
  readonly #terminating = new Set<string>();
  /** What RBAC said to the last write of each HpaHealth that it refused. */
  readonly #refusals = new Map<string, string>();
  readonly #queue: KeyedQueue;

  constructor(options: StatusWriterOptions) {
    this.#options = options;
    this.#queue = new KeyedQueue({
      concurrency: CONCURRENCY,
      work: this.#work.bind(this),
      onError: this.#failed.bind(this),
    });
  }

  get depth(): number {
    return this.#queue.depth;
  }

  unreadiness(): string[] {
    const [refusal] = this.#refusals.values();
    return refusal ? [refusal] : [];
  }

  publish(
    hpa: Hpa,
    { status, subjects }: Pick<Verdict, "status" | "subjects">,
    priority: number,
    healthMetadata: HealthMetadata = {},
  ): void {
    const key = keyOf(hpa);
    const publication = this.#publications.get(key);
    if (publication) {
      // A write for new labels or owners does not count as a repair.
      const isSame = publication.hpa.uid === hpa.uid && isSameData(publication.healthMetadata, healthMetadata);
      if (!isSame) Object.assign(publication, { written: undefined, repairs: [] });
      Object.assign(publication, { hpa, status, subjects, healthMetadata });
    } else {
      const announced = alarmOf(this.#options.stored.statusOf(hpa, healthMetadata.scaledObject));
      this.#publications.set(key, {
        hpa,
        status,
        subjects,
        storedSubjects: subjects,
        announced,
        // A refusal by a metrics API may have been an outage, which has no Event.
        warned: announced && scopeOf(announced) !== "metrics API" ? [announced] : NONE,
        healthMetadata,
        statusWrittenAt: -Infinity,
        numbersWrittenAt: -Infinity,
        repairs: [],
      });
    }
    this.review(key, priority);
  }

  /** Queues a write if one is called for. */
  review(key: string, priority: number = PRIORITY.ordinary): void {
    const publication = this.#publications.get(key);
    const delayMs = publication && this.#dueIn(publication);
    if (delayMs === undefined) this.#refusals.delete(key);
    else this.#queue.add(key, { priority, delayMs });
  }

  forget(key: string): void {
    this.#publications.delete(key);
    this.#refusals.delete(key);
    this.#queue.cancel(key);
  }

  idle(): Promise<void> {
    return this.#queue.idle();
  }

  /** Undefined when all is as it should be. */
  #dueIn(publication: Publication): number | undefined {
    const { hpa, status, subjects } = publication;
    const stored = this.#options.stored.get(keyOf(hpa));
    const repairDueIn = this.#repairDueIn(publication);
    if (!stored || !hasMetadataOf(stored, publication)) return repairDueIn;
    const change = compareStatus(stored.status, status, subjects === publication.storedSubjects);
    if (change === "none") {
      stored.status = status;
      publication.storedSubjects = subjects;
    }
    const dueIn = Math.min(
      Math.max(this.#statusDueAt(publication, change) - performance.now(), repairDueIn),
      this.#alarmDueIn(publication),
      endedAmong(publication.warned, status).length > 0 ? 0 : Infinity,
    );
    return dueIn < Infinity ? dueIn : undefined;
  }

  #statusDueAt({ hpa, written, statusWrittenAt, numbersWrittenAt }: Publication, change: StatusChange): number {
    const { numberIntervalMs, stored } = this.#options;
    // What another writer has stored may never have been true.
    if (change === "activity" && !isSameData(stored.get(keyOf(hpa))?.status, written)) return -Infinity;
    return {
      substance: -Infinity,
      numbers: numbersWrittenAt + numberIntervalMs,
      activity: statusWrittenAt + ACTIVITY_INTERVALS * numberIntervalMs,
      none: Infinity,
    }[change];
  }

  #repairDueIn({ status, written, repairs }: Publication): number {
    if (repairs.length < REPAIRS.atOnce || compareStatus(written, status) === "substance") return 0;
    return Math.max(0, (repairs.at(-1) ?? 0) + REPAIRS.thenEveryMs - performance.now());
  }

  #noteWrite(publication: Publication, status: HpaHealthStatus): void {
    const now = performance.now();
    const repairs = publication.repairs.filter((at) => at > now - REPAIRS.withinMs);
    publication.repairs = isSameData(publication.written, status) ? [...repairs, now] : repairs;
    publication.written = status;
    if (publication.repairs.length < REPAIRS.atOnce) return;
    const text =
      "another writer keeps changing an HpaHealth, so it is corrected only once a minute; look for a second hpa-health with other flags, and run both with --leader-elect or stop one";
    this.#options.problems.report(text, { hpa: keyOf(publication.hpa) });
  }

  /** A refusal by a metrics API gets an Event only once it is known not to be an outage for every HPA. */
  #alarmDueIn({ hpa, status, announced }: Publication): number {
    const alarm = alarmOf(status);
    if (alarm === announced) return Infinity;
    return alarm && scopeOf(alarm) === "metrics API" ? this.#options.apiRefusals.msUntilOwnFault(keyOf(hpa)) : 0;
  }

  async #work(key: string, urgency: Urgency): Promise<void> {
    const publication = this.#publications.get(key);
    if (!publication || !this.#options.isActive(publication.hpa.namespace)) return;
    const { namespace } = publication.hpa;
    if (this.#terminating.has(namespace)) return this.#queue.add(key, { delayMs: TERMINATING_PAUSE_MS });
    if (this.#dueIn(publication) !== 0) return this.review(key);
    try {
      await this.#write(this.#guardedApi(publication, urgency), publication);
      this.#refusals.delete(key);
    } catch (error) {
      if (error instanceof Withdrawn || this.#publications.get(key) !== publication) return;
      if (!hasCode(error, 403) || !error.causes.includes("NamespaceTerminating")) throw error;
      this.#terminating.add(namespace);
      setTimeout(() => this.#terminating.delete(namespace), TERMINATING_PAUSE_MS).unref();
      this.#queue.add(key, { delayMs: TERMINATING_PAUSE_MS });
    }
  }

  /** A request may wait for its turn, or the process may be frozen, for longer than the Lease lasts. */
  #guardedApi(publication: Publication, urgency: Urgency): Api {
    const { hpa } = publication;
    const api = this.#options.budget.at(urgency);
    const beforeSend = (): void => {
      const isCurrent = this.#publications.get(keyOf(hpa)) === publication;
      if (!isCurrent || !this.#options.isActive(hpa.namespace)) throw new Withdrawn();
    };
    return { request: (request) => api.request({ ...request, beforeSend, timeoutMs: WRITE_TIMEOUT_MS }) };
  }

  async #write(api: Api, publication: Publication): Promise<void> {
    const { status } = publication;
    try {
      await this.#store(api, publication);
    } catch (error) {
      // A quota or a webhook may refuse the HpaHealth permanently. The Event is then all that the HPA's owner gets.
      const isPermanent = hasCode(error, 400, 403, 413, 422, 500) && !error.causes.includes("NamespaceTerminating");
      if (isPermanent) await this.#announceIfDue(api, publication, status);
      throw error;
    }
    await this.#announceIfDue(api, publication, status);
  }

  async #store(api: Api, publication: Publication): Promise<void> {
    const { stored } = this.#options;
    const { hpa, status, subjects } = publication;
    const key = keyOf(hpa);
    const before = stored.get(key);
    if (!before) await this.#putMetadata(api, publication, "application/apply-patch+yaml");
    const change = compareStatus(stored.get(key)?.status, status, subjects === publication.storedSubjects);
    if (change !== "none") {
      await this.#replaceStatus(api, hpa, status);
      publication.statusWrittenAt = performance.now();
    }
    publication.storedSubjects = subjects;
    if (change === "numbers") publication.numbersWrittenAt = performance.now();
    // After the status: an object left by an earlier HPA must never show that one's history under the new owner.
    // A merge patch replaces the owners, where an apply would add a second controller and be refused.
    if (!hasMetadataOf(stored.get(key), publication))
      await this.#putMetadata(api, publication, "application/merge-patch+json");
    if (stored.get(key) !== before) this.#noteWrite(publication, status);
  }

  async #announceIfDue(api: Api, publication: Publication, status: HpaHealthStatus): Promise<void> {
    const { hpa } = publication;
    const alarm = alarmOf(status);
    const ended = endedAmong(publication.warned, status);
    if (ended.length > 0) {
      await this.#announce(api, hpa, resolutionOf(ended, status));
      publication.warned = publication.warned.filter((reason) => !ended.includes(reason));
    }
    const alarmDueIn = this.#alarmDueIn({ ...publication, status });
    if (alarmDueIn === 0) {
      if (alarm) {
        await this.#announce(api, hpa, warningOf(status));
        publication.warned = distinct([...publication.warned, alarm]);
      }
      publication.announced = alarm;
    } else if (alarmDueIn < Infinity) {
      this.#queue.add(keyOf(hpa), { priority: PRIORITY.prompt, delayMs: alarmDueIn });
    }
  }

  async #putMetadata(api: Api, { hpa, healthMetadata }: Publication, contentType: string): Promise<void> {
    const path = apiPathOf(KINDS.HpaHealth, { namespace: hpa.namespace, name: hpa.name });
    this.#options.stored.record(
      await api.request({
        method: "PATCH",
        path,
        contentType,
        query: { fieldManager: FIELD_MANAGER, force: contentType.includes("apply") ? "true" : undefined },
        body: healthObjectFor(hpa, healthMetadata, this.#options.stored.get(keyOf(hpa))?.copiedLabels),
      }),
    );
  }

  /** Not by server-side apply, which keeps fields that others added. */
  async #replaceStatus(api: Api, { namespace, name }: Hpa, status: HpaHealthStatus): Promise<void> {
    const { stored } = this.#options;
    const written = await api.request<RawHpaHealth>({
      method: "PATCH",
      path: apiPathOf(KINDS.HpaHealth, { namespace, name, subresource: "status" }),
      contentType: "application/json-patch+json",
      query: { fieldManager: FIELD_MANAGER },
      body: [{ op: "add", path: "/status", value: status }],
    });
    // Recorded as sent, so that the verdict and the cache share one copy.
    stored.record({ metadata: written.metadata, status });
    const recorded = stored.get(keyOf({ namespace, name }));
    if (recorded?.resourceVersion === Number(written.metadata?.resourceVersion)) recorded.status = status;
  }

  async #announce(api: Api, hpa: Hpa, notice: Notice): Promise<void> {
    const path = apiPathOf(KINDS.Event, { namespace: hpa.namespace });
    try {
      await api.request({ method: "POST", path, body: eventOf(hpa, notice, this.#options.now()) });
    } catch (error) {
      // Trying a refused Event again would hold up the status, which matters more.
      if (!hasCode(error, 400, 403, 422) || error.causes.includes("NamespaceTerminating")) throw error;
      this.#options.problems.report(`cannot create an Event: ${explainFailure(error)}`, { hpa: keyOf(hpa) }, "event");
    }
  }

  #failed(error: unknown, key: string): void {
    // The object, its namespace or the CRD has just been deleted. The watch will tell which.
    if (hasCode(error, 404)) return;
    const text = `cannot write an HpaHealth: ${explainFailure(error)}`;
    // An owner that cannot be set costs one HpaHealth its cleanup, which is no reason to be unready.
    if (isRefusedByRbac(error) && !error.message.includes("ownerRef")) this.#refusals.set(key, text);
    this.#options.onError();
    this.#options.problems.report(
      text,
      { hpa: key },
      `write: ${hasCode(error, 400, 403, 422, 500) ? error.message.replace(/"[^"]*"|\d+/g, "") : stableCause(error)}`,
    );
  }
}

function hasMetadataOf(stored: StoredHealth | undefined, { hpa, healthMetadata }: Publication): boolean {
  const { labels, scaledObject } = healthMetadata;
  if (!stored?.annotated || !isSameData(stored.copiedLabels, labels)) return false;
  // The garbage collector takes out the reference to an HPA that has gone.
  return (hpa.standIn || stored.ownerUid === hpa.uid) && (!scaledObject || stored.scaledObjectUid === scaledObject.uid);
}
