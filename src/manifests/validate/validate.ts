// Whether Kubernetes and KEDA would accept an object, judged by the fields that our advice changes.
import { projectPodSpec } from "../../cluster/project/pod-spec.ts";
import { mappingOf } from "../../common/mapping.ts";
import { FileError, orFileError } from "../../common/place.ts";
import { conform } from "./conform.ts";
import { asV2 } from "./hpa-versions.ts";
import { blaming } from "../objects/manifest-index.ts";
import { isHpa, isScaledObject, type Manifest, valueAt } from "../files/manifests.ts";
import { SCALED_OBJECT_SCHEMA } from "./scaled-object-schema.ts";

/** Undefined where it has none. */
export function problemOf(object: Manifest): string | undefined {
  const result = orFileError(() => {
    if (isHpa(object)) asV2(object);
    else if (isScaledObject(object)) conform(object, SCALED_OBJECT_SCHEMA);
    else return blaming(object, () => requestAboveLimit(object));
    return undefined;
  });
  return result instanceof FileError ? result.problem : result;
}

function requestAboveLimit({ body }: Manifest): string | undefined {
  const { containers } = projectPodSpec(mappingOf(valueAt(body, "spec", "template")));
  const [problem] = containers.flatMap(({ name, requests, limits }) =>
    Object.entries(requests).flatMap(([resource, amount]) =>
      amount > (limits[resource] ?? amount)
        ? `the ${resource} request of "${name}" is above its limit, which Kubernetes refuses. Raise the limit first.`
        : [],
    ),
  );
  return problem;
}
