import type { ApiService } from "../../autoscaling/objects.ts";
import type { KubeObject } from "../../kube/resource.ts";
import { findCondition, projectCondition, type RawCondition } from "./common.ts";

export interface RawApiService extends KubeObject {
  readonly spec?: {
    readonly group?: string;
    readonly version?: string;
    readonly service?: { readonly namespace?: string; readonly name?: string };
  };
  readonly status?: { readonly conditions?: readonly RawCondition[] };
}

export function projectApiService({ metadata, spec, status }: RawApiService): ApiService {
  return {
    name: metadata?.name ?? "",
    group: spec?.group ?? "",
    version: spec?.version ?? "",
    service: spec?.service ? { namespace: spec.service.namespace ?? "", name: spec.service.name ?? "" } : undefined,
    available: projectCondition(findCondition(status?.conditions, "Available")),
  };
}
