import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Logger } from "pino";
import { LEASE_NAME } from "../api/hpa-health.ts";
import type { Api } from "../kube/client.ts";
import { ApiError, explainFailure, hasCode } from "../kube/errors.ts";
import { Election, type Role } from "../kube/lease.ts";
import type { ProblemLog } from "./problem-log.ts";

export interface Leadership {
  readonly role: Role;
  unreadiness(): string[];
  /** Ends when `signal` aborts, after releasing the Lease. */
  run(signal: AbortSignal): Promise<void>;
}

export interface LeadershipOptions {
  readonly api: Api;
  readonly now: () => number;
  readonly namespace: string;
  readonly onRole: (role: Role) => void;
  readonly log: Logger;
  readonly problems: ProblemLog;
}

export const SOLE_COPY: Leadership = { role: "leader", unreadiness: () => [], run: async () => {} };

export function electedLeadership({ api, now, namespace, onRole, log, problems }: LeadershipOptions): Leadership {
  const identity = `${hostname()}_${randomUUID()}`;
  const lease = `${namespace}/${LEASE_NAME}`;
  let problem: string | undefined = `waiting for the Lease ${lease}`;
  const election = new Election({
    api,
    now,
    namespace,
    name: LEASE_NAME,
    identity,
    onRole: (role) => {
      log.info({ role, identity, lease }, "role changed");
      onRole(role);
    },
    onAttempt: (error) => {
      problem = error === undefined ? undefined : explain(error, lease);
      if (problem) problems.report(problem);
    },
  });
  return {
    get role() {
      return election.role;
    },
    // One failed renewal is no reason to be unready while the last one holds.
    unreadiness: () => (problem && election.role !== "leader" ? [problem] : []),
    run: (signal) => election.run(signal),
  };
}

function explain(error: unknown, lease: string): string {
  if (!(error instanceof ApiError) || error.code === 401) return explainFailure(error);
  const advice = hasCode(error, 404) ? "; create the namespace or set --leader-elect-namespace" : "";
  return `cannot use the Lease ${lease}: ${explainFailure(error)}${advice}`;
}
