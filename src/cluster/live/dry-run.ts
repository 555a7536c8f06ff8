// Asks the API server whether it would take a write. Every request that is not a read goes through `#send`, and is a
// dry run.
import type { V1SelfSubjectAccessReview } from "@kubernetes/client-node";
import { KINDS } from "../kinds.ts";
import type { RawPod } from "../project/pod.ts";
import { plainText } from "../../common/plain-text.ts";
import { remembered } from "../../common/remembered.ts";
import type { Api, Request } from "../../kube/client.ts";
import { ApiError, isRefusedByRbac, stableCause } from "../../kube/errors.ts";
import type { Raw } from "../../kube/raw.ts";
import { apiPathOf, type ApiResource } from "../../kube/resource.ts";

export type DryRunOutcome<T> =
  | { readonly state: "admitted"; readonly value: T }
  /** `message` is the API server's own. */
  | { readonly state: "refused"; readonly message: string }
  /**
   * The cause completes "it was not tried, since". It is inconclusive if our user was refused, but a controller might
   * not be.
   */
  | { readonly state: "not-tried"; readonly cause: string; readonly isInconclusive?: true };

interface Permission extends ApiResource {
  readonly verb: "create" | "patch";
  readonly subresource?: string;
}

const ACCESS_REVIEWS = { group: "authorization.k8s.io", version: "v1", plural: "selfsubjectaccessreviews" };

const POLICIES = { group: "admissionregistration.k8s.io", version: "v1", plural: "validatingadmissionpolicies" };
const POLICY_NAME = /ValidatingAdmissionPolicy '([a-z0-9][a-z0-9.-]*)'/;

/** Forbidden and Invalid. A webhook or a policy may choose any other code, and a webhook that is down gives a 500. */
const REFUSING_CODES = [403, 422];
const REFUSING_WORDS = /denied (the )?request|failed calling webhook/;

export class DryRuns {
  readonly #api: Api;
  readonly #policies = new Map<string, Promise<boolean>>();
  readonly #allowed = new Map<string, Promise<boolean>>();

  constructor(api: Api) {
    this.#api = api;
  }

  /** `make` is called only with the permission. The pod that comes back has what admission adds. */
  createPod(namespace: string, make: () => Promise<RawPod>): Promise<DryRunOutcome<RawPod>> {
    return this.#try({ ...KINDS.Pod, verb: "create" }, namespace, async () =>
      this.#send({ method: "POST", path: apiPathOf(KINDS.Pod, { namespace }), body: await make() }),
    );
  }

  scale(resource: ApiResource, namespace: string, name: string, replicas: number): Promise<DryRunOutcome<unknown>> {
    return this.#try({ ...resource, verb: "patch", subresource: "scale" }, namespace, () =>
      this.#send({
        method: "PATCH",
        path: apiPathOf(resource, { namespace, name, subresource: "scale" }),
        contentType: "application/merge-patch+json",
        body: { spec: { replicas } },
      }),
    );
  }

  /** For a pod that is bound already. Admission is asked first, and then the API server answers with a conflict. */
  bindAgain(namespace: string, name: string, node: string): Promise<DryRunOutcome<unknown>> {
    return this.#try({ ...KINDS.Pod, verb: "create", subresource: "binding" }, namespace, () =>
      this.#send({
        method: "POST",
        path: apiPathOf(KINDS.Pod, { namespace, name, subresource: "binding" }),
        body: { metadata: { name }, target: { kind: "Node", name: node } },
      }),
    );
  }

  async #try<T>(permission: Permission, namespace: string, write: () => Promise<T>): Promise<DryRunOutcome<T>> {
    const { verb, plural, subresource } = permission;
    try {
      // One cluster-wide access review saves one for each namespace.
      if ((await this.#may(permission)) || (await this.#may(permission, namespace))) {
        return { state: "admitted", value: await write() };
      }
      return { state: "not-tried", cause: `you may not ${verb} ${[plural, subresource ?? []].flat().join("/")}` };
    } catch (error) {
      const outcome = outcomeOf(error);
      const [, policy] = (outcome.state === "refused" && POLICY_NAME.exec(outcome.message)) || [];
      if (!policy || !(await this.#dependsOnUser(policy))) return outcome;
      const cause = `ValidatingAdmissionPolicy "${policy}" refuses your user, but may allow the controller`;
      return { state: "not-tried", cause, isInconclusive: true };
    }
  }

  /** Whether the policy depends on the user. A dry run is made as our user, while a controller makes the real write. */
  #dependsOnUser(name: string): Promise<boolean> {
    return remembered(this.#policies, name, () =>
      this.#api.request<{ spec?: unknown }>({ path: apiPathOf(POLICIES, { name }) }).then(
        ({ spec }) => /\b(userInfo|authorizer)\b/.test(JSON.stringify(spec)),
        () => false,
      ),
    );
  }

  #may({ verb, group, plural, subresource }: Permission, namespace?: string): Promise<boolean> {
    const resourceAttributes = { verb, group, resource: plural, subresource, namespace };
    return remembered(this.#allowed, JSON.stringify(resourceAttributes), async () => {
      const request = {
        method: "POST",
        path: apiPathOf(ACCESS_REVIEWS),
        body: { spec: { resourceAttributes } },
      } as const;
      const { status } = await this.#send<Raw<V1SelfSubjectAccessReview>>(request).catch(notTried);
      return status?.allowed === true;
    });
  }

  #send<T>(request: Omit<Request, "query">): Promise<T> {
    return this.#api.request<T>({ ...request, query: { dryRun: "All" } });
  }
}

/** What failed was a step before the write, so it says nothing of admission. */
class NotTried extends Error {}

export function notTried(error: unknown): never {
  throw new NotTried(stableCause(error));
}

function outcomeOf(error: unknown): DryRunOutcome<never> {
  if (error instanceof NotTried) return { state: "not-tried", cause: error.message };
  if (!(error instanceof ApiError)) return { state: "not-tried", cause: stableCause(error) };
  const message = plainText(error.message, 500);
  const isRefusal = (REFUSING_CODES.includes(error.code) || REFUSING_WORDS.test(message)) && !isRefusedByRbac(error);
  return isRefusal ? { state: "refused", message } : { state: "not-tried", cause: `the API server said: ${message}` };
}
