/** Identifies an object among those of its kind. An HPA and its HpaHealth have the same key. */
export function keyOf({ namespace = "", name }: { readonly namespace?: string; readonly name?: string }): string {
  return `${namespace}/${name}`;
}

/** Tells the objects of one namespace apart. */
export function kindAndName({ kind, name }: { readonly kind: string; readonly name: string }): string {
  return `${kind}/${name}`;
}

/** Deletes what a list of that namespace, or of all, no longer has. */
export function retainListed(
  byKey: Map<string, unknown>,
  listed: ReadonlySet<string>,
  namespace: string | undefined,
): void {
  for (const key of byKey.keys()) {
    if (!listed.has(key) && (namespace === undefined || key.startsWith(`${namespace}/`))) byKey.delete(key);
  }
}
