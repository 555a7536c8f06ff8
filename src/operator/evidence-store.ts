import { deserialize, serialize } from "node:v8";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { formatSelector } from "../autoscaling/selector.ts";
import { selectorOf } from "../cluster/namespace-cache.ts";
import { mergeEvidence, readEvidence, SharedReads, type EvidenceSubject } from "../cluster/read-evidence.ts";
import { keyOf } from "../common/object-key.ts";
import { evidenceKey, type EvidenceRequest } from "../diagnosis/evidence/requests.ts";
import type { Evidence, Snapshot, TargetLookup } from "../diagnosis/snapshot.ts";
import { ApiError, stableCause } from "../kube/errors.ts";
import { KeyedQueue, type Urgency } from "./keyed-queue.ts";
import { ProblemLog } from "./problem-log.ts";
import type { RequestBudget } from "./request-budget.ts";

export interface EvidenceStoreOptions {
  readonly budget: Pick<RequestBudget, "at">;
  readonly isActive: (namespace: string) => boolean;
  readonly now: () => number;
  readonly problems: Pick<ProblemLog, "report">;
  readonly onRead: (key: string) => void;
  readonly onError: (error: unknown, key: string) => void;
}

interface Entry {
  /** The target and selector that the evidence is about. */
  readonly about: string;
  /** Serialized and compressed, which takes a small part of the memory: there may be a sample of every pod in the cluster. */
  packed?: string;
  /** What has been read since the last diagnosis, which is about to be followed by another. */
  fresh?: Evidence;
}

/** Enough that reads which hang on one adapter leave room for the others. */
const CONCURRENCY = 32;

/** An entry is a few KiB. By default, zlib would allocate hundreds of KiB for each call. */
const ZLIB = { windowBits: 10, memLevel: 3, chunkSize: 2048 };

/** Reads the evidence that verdicts ask for, and keeps it for each HPA. */
export class EvidenceStore {
  readonly #options: EvidenceStoreOptions;
  readonly #entries = new Map<string, Entry>();
  readonly #reads = new Map<string, EvidenceSubject & { readonly request: EvidenceRequest; readonly entry: Entry }>();
  readonly #shared = new SharedReads();
  readonly #queue: KeyedQueue;

  constructor(options: EvidenceStoreOptions) {
    this.#options = options;
    this.#queue = new KeyedQueue({ concurrency: CONCURRENCY, work: this.#read.bind(this), onError: options.onError });
  }

  /** Drops the evidence that no longer applies to this Snapshot, and returns the rest. */
  evidenceFor({ hpa, target, pods }: Snapshot): Evidence {
    const entry = this.#entries.get(keyOf(hpa));
    if (!entry) return {};
    if (entry.about !== describe(target)) {
      this.forget(keyOf(hpa));
      return {};
    }
    const held = contentsOf(entry);
    const evidence = withoutFormerOwners(held, pods);
    if (entry.fresh || evidence !== held) entry.packed = pack(evidence);
    entry.fresh = undefined;
    return evidence;
  }

  request({ hpa, target, owners }: EvidenceSubject, request: EvidenceRequest, priority: number): void {
    const key = keyOf(hpa);
    const entry = this.#entries.get(key) ?? { about: describe(target) };
    this.#entries.set(key, entry);
    const readKey = `${key} ${evidenceKey(request)}`;
    if (this.#reads.get(readKey)?.entry !== entry) this.#reads.set(readKey, { hpa, target, owners, request, entry });
    this.#queue.add(readKey, { priority });
  }

  /** After an outage, a failed read says nothing about the cluster as it is now. */
  forgetFailures(key: string): void {
    const { replicaSets = [], ...lists } = contentsOf(this.#entries.get(key));
    const reads = [...Object.values(lists), ...new Map(replicaSets).values()];
    if (reads.some(({ state }) => state === "unreadable")) this.forget(key);
  }

  forget(key: string): void {
    this.#entries.delete(key);
  }

  async #read(readKey: string, urgency: Urgency): Promise<void> {
    const { budget, isActive, onRead, now, problems } = this.#options;
    const read = this.#reads.get(readKey);
    if (!read) return;
    const { hpa, request, entry } = read;
    const isStillNeeded = (): boolean => this.#entries.get(keyOf(hpa)) === entry && isActive(hpa.namespace);
    const onFailure = (error: unknown): void => {
      // A refusal or an outage shows in the verdict. A server that is slow or floods us might not.
      if (error instanceof ApiError && error.code !== 429) return;
      const text = `cannot read ${request.kind}: ${stableCause(error)}; diagnosing without them`;
      problems.report(text, { hpa: keyOf(hpa) });
    };
    const reader = { api: budget.at(urgency), now, shared: this.#shared, onFailure };
    const evidence = isStillNeeded() && (await readEvidence(reader, read, request));
    if (this.#reads.get(readKey) === read) this.#reads.delete(readKey);
    if (!evidence || !isStillNeeded()) return;
    entry.fresh = mergeEvidence(entry.fresh ?? {}, evidence);
    onRead(keyOf(hpa));
  }
}

function pack(evidence: Evidence): string {
  return deflateRawSync(serialize(evidence), ZLIB).toString("latin1");
}

function unpack(packed: string): Evidence {
  return deserialize(inflateRawSync(Buffer.from(packed, "latin1"), ZLIB)) as Evidence;
}

function contentsOf({ packed, fresh = {} }: Partial<Entry> = {}): Evidence {
  return packed ? mergeEvidence(unpack(packed), fresh) : fresh;
}

function withoutFormerOwners(evidence: Evidence, pods: Snapshot["pods"]): Evidence {
  if (!evidence.replicaSets || pods.state !== "found") return evidence;
  const owners = new Set(pods.value.map(({ owner }) => owner?.name));
  const replicaSets = new Map([...evidence.replicaSets].filter(([name]) => owners.has(name)));
  return replicaSets.size < evidence.replicaSets.size ? { ...evidence, replicaSets } : evidence;
}

function describe(target: TargetLookup): string {
  return target.state === "found" ? `${target.value.uid} ${formatSelector(selectorOf(target) ?? [])}` : "";
}
