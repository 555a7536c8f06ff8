import type { V1ListMeta } from "@kubernetes/client-node";
import type { Api, Request } from "./client.ts";
import type { Raw } from "./raw.ts";
import type { KubeObject } from "./resource.ts";

/** The same as kubectl's. It bounds the server's memory, while ours does not depend on it. */
const PAGE_SIZE = 500;

interface Page {
  readonly metadata?: Raw<V1ListMeta>;
}

/** Hands over every object of a collection, a page at a time, and returns the list's resourceVersion. */
export async function listEach<T = KubeObject>(api: Api, request: Request, onItem: (item: T) => void): Promise<string> {
  let next: string | undefined;
  for (;;) {
    // No resourceVersion=0 here: with it the server disregards the limit.
    const query = { ...request.query, limit: String(PAGE_SIZE), continue: next };
    const { metadata } = await api.request<Page>({ ...request, query, onItem: (item) => onItem(item as T) });
    next = metadata?.continue;
    if (!next) return metadata?.resourceVersion ?? "";
  }
}
