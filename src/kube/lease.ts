import { setTimeout as sleep } from "node:timers/promises";
import type { V1Lease } from "@kubernetes/client-node";
import type { Api, Request } from "./client.ts";
import { hasCode, retryAfterMs } from "./errors.ts";
import type { Raw } from "./raw.ts";
import { apiPathOf, type ApiResource } from "./resource.ts";

export const LEASES: ApiResource = { group: "coordination.k8s.io", version: "v1", plural: "leases" };

export type Lease = Raw<V1Lease>;

/**
 * `lapsed`: this copy was the last holder that it knows of, but has not renewed in time, so another may lead by now.
 */
export type Role = "leader" | "lapsed" | "standby";

export interface ElectionOptions {
  readonly api: Api;
  /** For the times in the Lease, which others read to tell whether it is stale. */
  readonly now: () => number;
  readonly namespace: string;
  readonly name: string;
  readonly identity: string;
  /** `leader` after `lapsed` means that no other copy has led in between. */
  readonly onRole: (role: Role) => void;
  /** After every attempt, with its error if it failed. */
  readonly onAttempt: (error?: unknown) => void;
}

// The holder stops acting five seconds before another may start, which leaves time for a request on its way.
const LEASE_SECONDS = 15;
const ACT_FOR_MS = 10_000;
const ATTEMPT_EVERY_MS = 2000;
const REQUEST_TIMEOUT_MS = 4000;

/** Leader election on a Lease. Only this machine's monotonic clock is used, so clocks need not agree. */
export class Election {
  readonly #options: ElectionOptions;
  #announced: Role = "standby";
  /** The Lease as this copy last wrote it, until another holder is seen. */
  #held?: Lease;
  #actUntil = 0;
  #rival?: { readonly resourceVersion?: string; readonly expiresAt: number };

  constructor(options: ElectionOptions) {
    this.#options = options;
  }

  /** Read from the clock, so that it is right in the first instant after the process was frozen. */
  get role(): Role {
    if (!this.#held) return "standby";
    return performance.now() < this.#actUntil ? "leader" : "lapsed";
  }

  /** Ends when `signal` aborts, after handing the Lease back. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      let waitMs = ATTEMPT_EVERY_MS;
      try {
        await this.#attempt();
        this.#options.onAttempt();
        if (this.#rival) waitMs = Math.min(waitMs, Math.max(0, this.#rival.expiresAt - performance.now()));
      } catch (error) {
        // A conflict only means that another copy was quicker.
        if (!hasCode(error, 409)) this.#options.onAttempt(error);
        waitMs = Math.max(waitMs, retryAfterMs(error));
      }
      this.#announce();
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
    await this.#release().catch((error: unknown) => this.#options.onAttempt(error));
  }

  async #attempt(): Promise<void> {
    if (this.#held) {
      try {
        return await this.#claim(this.#held);
      } catch (error) {
        if (!hasCode(error, 404, 409)) throw error;
      }
    }
    const lease = await this.#read();
    const holder = lease?.spec?.holderIdentity;
    if (holder !== this.#options.identity) {
      this.#held = undefined;
      this.#announce();
    }
    if (lease && holder && holder !== this.#options.identity) this.#observeRival(lease);
    // A Lease that was deleted while held still counts until it expires, since the holder may not have noticed.
    else if (lease) this.#rival = undefined;
    if (!this.#rival || performance.now() >= this.#rival.expiresAt) await this.#claim(lease);
  }

  #observeRival({ metadata, spec }: Lease): void {
    if (this.#rival && this.#rival.resourceVersion === metadata?.resourceVersion) return;
    const expiresAt = performance.now() + (spec?.leaseDurationSeconds ?? LEASE_SECONDS) * 1000;
    this.#rival = { resourceVersion: metadata?.resourceVersion, expiresAt };
  }

  async #claim(lease: Lease | undefined): Promise<void> {
    const { namespace, name, identity } = this.#options;
    const startedAt = performance.now();
    // A MicroTime needs six decimal places.
    const now = new Date(this.#options.now()).toISOString().replace("Z", "000Z");
    const renewing = lease?.spec?.holderIdentity === identity;
    const spec = {
      ...lease?.spec,
      ...(!renewing && { acquireTime: now, leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 }),
      holderIdentity: identity,
      leaseDurationSeconds: LEASE_SECONDS,
      renewTime: now,
    };
    const claimed = lease
      ? await this.#send({ method: "PUT", body: { ...lease, spec } })
      : await this.#send({
          method: "POST",
          path: apiPathOf(LEASES, { namespace }),
          body: { metadata: { name }, spec },
        });
    // A lapse must be announced even if it ends here, since work was dropped during it.
    this.#announce();
    this.#held = claimed;
    this.#rival = undefined;
    this.#actUntil = startedAt + ACT_FOR_MS;
  }

  async #release(): Promise<void> {
    const lease = this.#held;
    this.#held = undefined;
    if (lease) await this.#send({ method: "PUT", body: { ...lease, spec: { ...lease.spec, holderIdentity: "" } } });
  }

  async #read(): Promise<Lease | undefined> {
    try {
      return await this.#send({});
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  #send(request: Partial<Request>): Promise<Lease> {
    const { api, namespace, name } = this.#options;
    return api.request({ path: apiPathOf(LEASES, { namespace, name }), timeoutMs: REQUEST_TIMEOUT_MS, ...request });
  }

  #announce(): void {
    const { role } = this;
    if (role === this.#announced) return;
    this.#announced = role;
    this.#options.onRole(role);
  }
}
