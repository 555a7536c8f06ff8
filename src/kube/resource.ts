import type { V1ObjectMeta } from "@kubernetes/client-node";
import type { Raw } from "./raw.ts";

export interface ApiResource {
  /** Empty for the core group. */
  readonly group: string;
  readonly version: string;
  readonly plural: string;
}

export type ObjectMeta = Raw<V1ObjectMeta>;

/** Any object, as the JSON that the server sends. */
export interface KubeObject {
  readonly metadata?: ObjectMeta;
}

export interface Address {
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

export function apiPathOf(
  { group, version, plural }: ApiResource,
  { namespace, name, subresource }: Address = {},
): string {
  const segments = [
    ...(group === "" ? ["api"] : ["apis", group]),
    version,
    ...(namespace === undefined ? [] : ["namespaces", namespace]),
    plural,
    name,
    subresource,
  ];
  return joinPath(segments.filter((segment) => segment !== undefined));
}

export function joinPath(segments: readonly string[]): string {
  const refused = segments.find((segment) => !isPathSegment(segment));
  if (refused !== undefined) throw new Error(`${JSON.stringify(refused)} is not a valid Kubernetes name`);
  return segments.map((segment) => `/${encodeURIComponent(segment)}`).join("");
}

/** Encoding is not enough for these: servers and proxies decode a path before they split and normalize it. */
export function isPathSegment(text: string): boolean {
  return text !== "" && text !== "." && text !== ".." && !text.includes("/");
}
