/** Identifies an object among those of its kind. An HPA and its HpaHealth have the same key. */
export function keyOf({ namespace = "", name }: { readonly namespace?: string; readonly name?: string }): string {
  return `${namespace}/${name}`;
}

/** Tells the objects of one namespace apart. */
export function kindAndName({ kind, name }: { readonly kind: string; readonly name: string }): string {
  return `${kind}/${name}`;
}
