import { internSentences } from "../cluster/project/pool.ts";
import type { HpaHealthStatus } from "../api/hpa-health.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import { type HealthMetadata, type CopiedLabels, copiedLabelsOn, QUIET_ANNOTATION } from "../cluster/health-object.ts";
import { projectStoredStatus, type RawHpaHealth, statusFor } from "../cluster/project/stored-status.ts";
import { keyOf, retainListed } from "../common/object-key.ts";
import type { ObjectStore } from "../kube/informer.ts";

export interface StoredHealth {
  /** Absent once the object has been deleted. */
  readonly uid?: string;
  readonly resourceVersion: number;
  readonly ownerUid?: string;
  readonly scaledObjectUid?: string;
  readonly annotated?: boolean;
  readonly copiedLabels?: CopiedLabels;
  /** May be replaced by an equal object, so that the verdict's and this one are held once. */
  status?: HpaHealthStatus;
}

/** What the API server holds of each HpaHealth, from the watch and from the answers to our own writes. */
export class StoredHealths {
  readonly #entries = new Map<string, StoredHealth>();
  readonly #hasHpa: (key: string) => boolean;
  readonly #onChange: (key: string) => void;

  constructor(hasHpa: (key: string) => boolean, onChange: (key: string) => void) {
    this.#hasHpa = hasHpa;
    this.#onChange = onChange;
  }

  get(key: string): StoredHealth | undefined {
    const stored = this.#entries.get(key);
    return stored?.uid === undefined ? undefined : stored;
  }

  keys(): Iterable<string> {
    return this.#entries.keys();
  }

  statusOf(hpa: Hpa, scaledObject?: HealthMetadata["scaledObject"]): HpaHealthStatus | undefined {
    return statusFor(this.get(keyOf(hpa)), hpa, scaledObject);
  }

  /** The answer to a write and its echo on the watch arrive in either order, so only a newer version counts. */
  record(object: RawHpaHealth): boolean {
    const key = keyOf(object.metadata ?? {});
    const isNewer = versionOf(object) > (this.#entries.get(key)?.resourceVersion ?? 0);
    if (isNewer) this.#entries.set(key, project(object));
    return isNewer;
  }

  hpaRemoved(key: string): void {
    if (!this.get(key)) this.#entries.delete(key);
  }

  storeFor(namespace: string | undefined): ObjectStore {
    return {
      put: (object, watched) => {
        const key = keyOf(object.metadata ?? {});
        // A list is trusted even if it is older, as it is after etcd has been restored.
        if (!watched && this.#entries.get(key)?.resourceVersion !== versionOf(object)) this.#entries.delete(key);
        if (this.record(object)) this.#onChange(key);
      },
      remove: (object) => {
        const key = keyOf(object.metadata ?? {});
        if (versionOf(object) < (this.#entries.get(key)?.resourceVersion ?? 0)) return;
        // An entry without a UID marks the deletion, so that a late answer to a write does not bring the object back.
        if (this.#hasHpa(key)) this.#entries.set(key, { resourceVersion: versionOf(object) });
        else this.#entries.delete(key);
        this.#onChange(key);
      },
      retain: (keys) => retainListed(this.#entries, keys, namespace),
    };
  }
}

function versionOf({ metadata }: RawHpaHealth): number {
  return Number(metadata?.resourceVersion);
}

function project(object: RawHpaHealth): StoredHealth {
  const { ownerUid, scaledObjectUid, status } = projectStoredStatus(object);
  if (status) internSentences(status);
  return {
    uid: object.metadata?.uid,
    resourceVersion: versionOf(object),
    annotated: object.metadata?.annotations?.[QUIET_ANNOTATION] === "true",
    copiedLabels: copiedLabelsOn(object),
    ownerUid,
    scaledObjectUid,
    status,
  };
}
